// Sizes at which a 32-bit index wraps. The data is made on the device, from a formula that the
// CPU repeats for windows at the start, around 2^31 and at the end.

#include "tests/support/gpu.hpp"

#include <algorithm>
#include <climits>

namespace gantry::test {
namespace {

constexpr std::size_t two_to_31 = std::size_t{1} << 31U;

/// A prime, so that an index that wraps at a power of two reads another value.
constexpr std::size_t period = 251;

template <class T>
Buffer<T> counting(const Device& gpu, const char* type, std::size_t count) {
    const auto source = Source::text(R"(__global__ void fill(T* out, size_t count, size_t period) {
        const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
        if (i < count) out[i] = i % period;
    })");
    auto buffer = gpu.allocate<T>(count);
    gpu.load(source, {.defines = {{"T", type}}})
        .kernel("fill")
        .launch(cover(count), buffer, count, period);
    return buffer;
}

std::size_t sum_of_first(std::size_t count) {
    const std::size_t rest = count % period;
    return (count / period * (period * (period - 1) / 2)) + (rest * (rest - 1) / 2);
}

template <class T, class Expected>
void check_windows(const Device& gpu, DeviceSpan<T> result, const Expected& expected) {
    constexpr std::size_t width = 20'000;
    const std::size_t last = result.size() - width;
    for (const std::size_t first :
         {std::size_t{0}, (two_to_31 - width) / 2, std::min(two_to_31 - (width / 2), last), last}) {
        std::vector<T> window(width);
        for (std::size_t i = 0; i < width; ++i) {
            window[i] = static_cast<T>(expected(first + i));
        }
        INFO("from ", first);
        CHECK(gpu.download(result.view(first, width)) == window);
    }
}

TEST_CASE("vadd takes the largest count that its int holds") {
    const Device gpu = require_gpu(9);
    for (const std::size_t start : {0U, 1U}) {
        auto all = counting<float>(gpu, "float", two_to_31);
        const auto A = all.view(start, INT_MAX);
        kernels::vadd(gpu.default_stream(), A, 2, A, A);
        check_windows(gpu, A, [&](std::size_t i) { return 3 * ((i + start) % period); });
    }
}

TEST_CASE("a sum takes more than 2^32 values") {
    const Device gpu = require_gpu(17);
    const std::size_t count = (2 * two_to_31) + 12'345;
    const Stream stream = gpu.default_stream();
    {
        const auto values = counting<unsigned>(gpu, "unsigned", count);
        CHECK(kernels::sum(stream, values) == sum_of_first(count));
        CHECK(kernels::sum(stream, values.view(3, count - 3)) == sum_of_first(count) - 3);
    }
    CHECK(kernels::sum(stream, counting<float>(gpu, "float", count)) ==
          doctest::Approx(static_cast<double>(sum_of_first(count))).epsilon(1e-6));
    CHECK(kernels::sum(stream, counting<double>(gpu, "double", count / 2)) ==
          static_cast<double>(sum_of_first(count / 2)));
}

TEST_CASE("a residual takes more than 2^31 elements or rows or columns") {
    const Device gpu = require_gpu(17);
    const Stream stream = gpu.default_stream();
    const std::size_t count = two_to_31 + 70'000;
    {
        const auto A = counting<float>(gpu, "float", count);
        auto r = counting<float>(gpu, "float", count);
        kernels::residual(stream, A, 1, gpu.upload(std::vector{-2.0F}), r, r);
        check_windows(gpu, r.view(0, count), [](std::size_t i) { return 3 * (i % period); });

        constexpr std::size_t columns = 32'768;
        const std::size_t rows = count / columns;
        auto sums = gpu.upload(std::vector(rows, 0.0F));
        kernels::residual(stream, A, columns, gpu.upload(std::vector(columns, -1.0F)), sums, sums);
        std::vector<float> expected(rows);
        for (std::size_t i = 0; i < rows; ++i) {
            expected[i] =
                static_cast<float>(sum_of_first((i + 1) * columns) - sum_of_first(i * columns));
        }
        CHECK(gpu.download(sums) == expected);
    }
    const auto row = counting<double>(gpu, "double", count);
    auto r = gpu.upload(std::vector{0.0});
    kernels::residual(stream, row, count, row, r, r);
    std::size_t squares = 0;
    for (std::size_t value = 0; value < period; ++value) {
        squares += value * value * ((count + period - 1 - value) / period);
    }
    CHECK(gpu.download(r).front() == -static_cast<double>(squares));
}

TEST_CASE("the hasher takes a text up to the last 32-bit offset") {
    const Device gpu = require_gpu(21);
    const auto text = counting<unsigned char>(gpu, "unsigned char", (2 * two_to_31) + 3);
    auto keys = gpu.allocate<std::uint32_t>(two_to_31);
    auto values = gpu.allocate<std::uint32_t>(two_to_31);
    kernels::hash_keys(gpu.default_stream(), text, keys, values);
    check_windows(gpu, values.view(0, two_to_31), [](std::size_t i) { return 2 * i; });
    check_windows(gpu, keys.view(0, two_to_31), [](std::size_t i) {
        std::size_t key = 0;
        for (std::size_t byte = 0; byte < 4; ++byte) {
            key |= (((2 * i) + byte) % period) << (8 * byte);
        }
        return key;
    });
}

}  // namespace
}  // namespace gantry::test
