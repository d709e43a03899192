#include "tests/launcher/recorded/fixture.hpp"

#include <cstdint>

namespace gantry::test {
namespace {

TEST_CASE_FIXTURE(Recorded, "values go up and come down whole or in part") {
    const Device gpu;
    auto buffer = gpu.upload(std::vector{1, 2, 3, 4});
    gpu.upload(std::array{8, 9}, buffer.view(1, 2));
    CHECK(gpu.download(buffer) == std::vector{1, 8, 9, 4});

    std::array<int, 3> host{};
    gpu.download(buffer.view(2, 2), std::span{host}.last(2));
    CHECK(host == std::array{0, 9, 4});
    CHECK(gpu.download(gpu.upload(std::string_view{"hi"})) == std::vector{'h', 'i'});
}

TEST_CASE_FIXTURE(Recorded, "an empty buffer needs no device memory") {
    const Device gpu;
    const auto empty = gpu.upload(std::vector<double>{});
    CHECK(empty.data() == nullptr);
    CHECK(gpu.download(empty).empty());
}

TEST_CASE_FIXTURE(Recorded, "a buffer is freed once and may outlive its device") {
    auto first = Device{}.allocate<int>(10);
    auto second = Device{}.allocate<int>(20);
    CHECK(recording().allocated_bytes == 120);
    first = std::move(second);
    CHECK(recording().allocated_bytes == 80);
    CHECK(first.size() == 20);
    CHECK(second.size() == 0);  // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

TEST_CASE_FIXTURE(Recorded, "a view or a copy that does not fit is refused") {
    const Device gpu;
    auto buffer = gpu.allocate<int>(4);
    CHECK(buffer.view(4, 0).size() == 0);
    const auto check_view = [&](std::size_t offset, std::size_t count) {
        check_error(ErrorCode::bad_request, {"does not fit in 4 elements"},
                    [&] { static_cast<void>(buffer.view(offset, count)); });
    };
    check_view(3, 2);
    check_view(5, 0);
    check_view(2, SIZE_MAX);

    std::vector<int> five(5);
    const Phrases sizes{"20 bytes on the host and 16 on the device"};
    check_error(ErrorCode::bad_request, sizes, [&] { gpu.upload(five, buffer); });
    check_error(ErrorCode::bad_request, sizes, [&] { gpu.download(buffer, five); });
}

TEST_CASE_FIXTURE(Recorded,
                  "an allocation that does not fit gives what was asked and what is free") {
    const Device gpu;
    const auto held = gpu.allocate<char>(1 << 20);
    check_error(ErrorCode::out_of_memory,
                {"2.0 GiB (2147483648 bytes)", "1023.0 MiB (1072693248 bytes) free"},
                [&] { static_cast<void>(gpu.allocate<float>(1 << 29)); });
    // Times four, this count wraps around to four bytes.
    check_error(ErrorCode::out_of_memory, {"4611686018427387905 elements of 4 bytes", "free"},
                [&] { static_cast<void>(gpu.allocate<float>((1ULL << 62U) + 1)); });
}

}  // namespace
}  // namespace gantry::test
