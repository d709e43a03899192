#include "tests/launcher/recorded/fixture.hpp"
#include "tests/support/layouts.hpp"

#include <cstdint>

namespace gantry::test {
namespace {

constexpr std::size_t two_to_31 = std::size_t{1} << 31U;

/// No kernel runs here, so the memory need not exist. Each `place` is a terabyte from the next.
template <class T = float>
DeviceSpan<T> span_at(std::uintptr_t place, std::size_t count) {
    return DeviceSpan<T>{address<T>(place << 40U), count};
}

void check_refused(std::string_view phrase, const std::function<void()>& work) {
    check_error(ErrorCode::bad_request, {phrase}, work);
    CHECK(recording().launches.empty());
}

TEST_CASE_FIXTURE(Recorded, "vadd refuses sizes and overlaps that it cannot take") {
    const Stream stream = Device{}.default_stream();
    const auto A = span_at(1, 8);
    const auto B = span_at(2, 8);
    const auto huge = span_at(3, two_to_31);
    check_refused("B has 7 elements, but needs 8",
                  [&] { kernels::vadd(stream, A, 1, B.view(0, 7), A); });
    check_refused("C has 1 element,", [&] { kernels::vadd(stream, A, 1, B, B.view(0, 1)); });
    check_refused("limit of 2147483647", [&] { kernels::vadd(stream, huge, 1, huge, huge); });
    check_refused("C partly overlaps A",
                  [&] { kernels::vadd(stream, A.view(0, 4), 1, B.view(0, 4), A.view(3, 4)); });
    check_refused("C partly overlaps B",
                  [&] { kernels::vadd(stream, A.view(0, 4), 1, B.view(1, 4), B.view(0, 4)); });
}

TEST_CASE_FIXTURE(Recorded, "residual refuses sizes and overlaps that it cannot take") {
    const Stream stream = Device{}.default_stream();
    const auto A = span_at(1, 13);
    const auto x = span_at(2, 3);
    const auto b = span_at(3, 3);
    check_refused("lda is 2", [&] { kernels::residual(stream, A, 2, x, b, b); });
    check_refused("A has 12 elements, too few for 3 rows",
                  [&] { kernels::residual(stream, A.view(0, 12), 5, x, b, b); });
    check_refused("too few", [&] { kernels::residual(stream, A, (SIZE_MAX / 2) + 1, x, b, b); });
    check_refused("r has 2", [&] { kernels::residual(stream, A, 5, x, b, b.view(0, 2)); });
    check_refused("r overlaps x", [&] { kernels::residual(stream, A, 5, x, b, x); });
    check_refused("r overlaps A", [&] { kernels::residual(stream, A, 5, x, b, A.view(10, 3)); });
}

TEST_CASE_FIXTURE(Recorded,
                  "the hasher and the sum refuse sizes and overlaps that they cannot take") {
    const Stream stream = Device{}.default_stream();
    const auto text = span_at<char>(1, 12);
    const auto keys = span_at<std::uint32_t>(2, 5);
    const auto values = span_at<std::uint32_t>(3, 5);
    check_refused("keys has 4 elements, but needs 5",
                  [&] { kernels::hash_keys(stream, text, keys.view(0, 4), values); });
    check_refused("values overlaps keys", [&] { kernels::hash_keys(stream, text, keys, keys); });
    check_refused("limit of 4294967299", [&] {
        kernels::hash_keys(stream, span_at<char>(1, (2 * two_to_31) + 4), keys, values);
    });
    check_refused("total has 2", [&] { kernels::sum(stream, span_at(1, 8), span_at(2, 2)); });
    check_refused("total overlaps", [&] { kernels::sum(stream, span_at(1, 8), span_at(1, 1)); });
}

TEST_CASE_FIXTURE(Recorded, "the bundled kernels compile once and need under 1 MiB at any size") {
    const Stream stream{Device{}};
    const std::size_t n = two_to_31 - 1;
    recording().regions = {{1UL << 40U, 4UL << 40U, CU_MEMORYTYPE_DEVICE, 0, 0}};
    for (int round = 0; round < 2; ++round) {
        kernels::vadd(stream, span_at(1, n), 1, span_at(2, n), span_at(3, n));
        kernels::sum(Device{}.default_stream(), span_at<double>(1, 16 * n), span_at<double>(2, 1));
        kernels::sum(stream, span_at(1, 16 * n), span_at(2, 1));
        kernels::residual(stream, span_at(1, 2 * n), 2, span_at(2, 2), span_at(3, n),
                          span_at(4, n));
        kernels::hash_keys(stream, span_at<char>(1, 2 * (n + 1)), span_at<std::uint32_t>(2, n),
                           span_at<std::uint32_t>(3, n));
    }
    CHECK(recording().launches.size() == 10);
    CHECK(last_launch().stream == stream.native());
    CHECK(recording().loaded.size() == 3);
    CHECK(recording().allocated_bytes <= std::size_t{1} << 20U);
}

}  // namespace
}  // namespace gantry::test
