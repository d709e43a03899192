#include "tests/support/gpu.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace gantry::test {
namespace {

TEST_CASE("work in a stream's order is queued while the stream is still blocked") {
    const Device gpu = require_gpu();
    const Module module = gpu.load(Source::text(R"(
        __global__ void wait_for(volatile int* flag) { while (*flag == 0) {} }
        __global__ void twice(int* values, int n) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) values[i] *= 2;
        })"));
    const Kernel twice = module.kernel("twice");
    const Stream stream{gpu, {.priority = -1}};
    const Stream other{gpu};
    const Event copied{gpu, {.timed = false}};
    CHECK(stream.priority() == -1);

    std::vector<int> values = random_values<int>(1 << 20, 1);
    std::ranges::for_each(values, [](int& value) { value /= 2; });
    auto pinned = gpu.allocate_pinned<int>(values.size());
    std::ranges::copy(values, pinned.begin());
    auto flag = gpu.allocate_pinned<int>(1);
    flag[0] = 0;
    auto result = gpu.allocate<int>(values.size());

    // Any call here that waited for the device would never return.
    module.kernel("wait_for").launch(LaunchConfig{1, 1}.on(stream), flag);
    {
        auto staged = stream.allocate<int>(values.size());
        stream.upload(pinned, staged);
        twice.launch(cover(values.size()).on(stream), staged, values.size());
        stream.copy(staged, result);
    }
    stream.fill(result.view(0, 3), 7);
    copied.record(stream);
    other.wait(copied);
    other.download(result, pinned);
    CHECK_FALSE(copied.done());
    CHECK_FALSE(other.done());
    std::atomic_ref{flag[0]} = 1;
    other.synchronize();

    std::ranges::for_each(values, [](int& value) { value *= 2; });
    std::fill_n(values.begin(), 3, 7);
    CHECK(std::ranges::equal(pinned, values));
}

template <class T>
void check_fill(const Device& gpu, const T& value) {
    constexpr std::size_t count = 100'003;
    const Stream stream{gpu};
    auto values = gpu.upload(std::vector<T>(count + 2));
    stream.fill(values.view(1, count), value);
    std::vector<T> expected(count + 2, value);
    expected.front() = expected.back() = T{};
    std::vector<T> filled(count + 2);
    stream.download(values, filled);
    CHECK(filled == expected);
}

TEST_CASE("a fill writes each size of element") {
    const Device gpu = require_gpu();
    check_fill(gpu, 'x');
    check_fill(gpu, short{0x1234});
    check_fill(gpu, 0.1F);
    check_fill(gpu, 0.1);
    check_fill(gpu, -1L);
    check_fill(gpu, std::array<char, 3>{1, 2, 3});
    check_fill(gpu, std::array<int, 5>{1, 2, 3, 4, 5});
}

}  // namespace
}  // namespace gantry::test
