#include "tests/support/gpu.hpp"
#include "tests/support/jit.hpp"

#include <cuda.h>

#include <array>
#include <functional>
#include <latch>
#include <optional>
#include <thread>

namespace gantry::test {
namespace {

/// Each kernel first spins for about a tenth of a second.
Module slow_kernels(const Device& gpu) {
    return gpu.load(Source::text(R"(
        __device__ volatile int value;
        __device__ void linger() { for (auto start = clock64(); clock64() - start < 200000000;) {} }
        __global__ void store(int x) { linger(); value = x; }
        __global__ void load(int* out) { linger(); *out = value; }
        __global__ void put(int* out, int x) { linger(); *out = x; })"));
}

TEST_CASE("a variable is read and written after the work of a non-blocking stream") {
    const Device gpu = require_gpu();
    const Module module = slow_kernels(gpu);
    const Stream stream{gpu, {.non_blocking = true}};
    const LaunchConfig config = LaunchConfig{1, 1}.on(stream);
    auto out = gpu.allocate<int>(1);

    module.kernel("store").launch(config, 5);
    CHECK(module.get<int>("value") == 5);

    module.kernel("load").launch(config, out);
    module.set("value", 6);
    stream.synchronize();
    CHECK(gpu.download(out).front() == 5);

    module.kernel("load").launch(config, out);
    module.symbol<int>("value").write(7);
    stream.synchronize();
    CHECK(gpu.download(out).front() == 6);
}

TEST_CASE("a buffer is downloaded and uploaded after the work of a non-blocking stream") {
    const Device gpu = require_gpu();
    const Kernel put = slow_kernels(gpu).kernel("put");
    const Stream own{gpu, {.non_blocking = true}};
    auto value = gpu.upload(std::array{0});
    for (const Stream& stream : {own, Stream::adopt(gpu, own.native())}) {
        put.launch(LaunchConfig{1, 1}.on(stream), value, 5);
        CHECK(gpu.download(value).front() == 5);

        put.launch(LaunchConfig{1, 1}.on(stream), value, 6);
        gpu.upload(std::array{7}, value);
        stream.synchronize();
        CHECK(gpu.download(value).front() == 7);
    }
}

TEST_CASE("another stream's copies poll and stop a kernel that spins on a non-blocking stream") {
    const Device gpu = require_gpu();
    // It gives up after about ten seconds, so that a copy that waits for it fails the test.
    const Module module = gpu.load(Source::text(R"(
        __global__ void spin(volatile int* state, const volatile int* stop) {
            *state = 1;
            __threadfence_system();
            for (auto start = clock64(); *stop == 0 && clock64() - start < 20000000000;) {}
            *state = *stop == 0 ? -1 : 2;
        })"));
    const Stream busy{gpu, {.non_blocking = true}};
    for (const Stream& other : {Stream{gpu}, gpu.default_stream()}) {
        auto state = gpu.upload(std::array{0});
        auto stop = gpu.upload(std::array{0});
        module.kernel("spin").launch(LaunchConfig{1, 1}.on(busy), state, stop);
        std::array seen{0};
        CHECK(eventually([&] {
            other.download(state, seen);
            return seen.front() != 0;
        }));
        CHECK(seen.front() == 1);
        other.upload(std::array{1}, stop);
        CHECK(gpu.download(state).front() == 2);
    }
}

TEST_CASE(
    "a download waits for a non-blocking stream and leaves another thread's recording whole") {
    const Device gpu = require_gpu();
    const Kernel put = slow_kernels(gpu).kernel("put");
    const Stream busy{gpu, {.non_blocking = true}};
    auto value = gpu.upload(std::array{0});
    put.launch(LaunchConfig{1, 1}.on(busy), value, 5);
    int seen = 0;
    const Graph graph(gpu, [&](const Stream& recorded) {
        put.launch(LaunchConfig{1, 1}.on(recorded), value, 6);
        std::thread{[&] { seen = gpu.download(value).front(); }}.join();
    });
    CHECK(seen == 5);
    graph.launch(busy);
    CHECK(gpu.download(value).front() == 6);
}

TEST_CASE("reading a variable leaves another thread's recording whole") {
    const Device gpu = require_gpu();
    const Module module = slow_kernels(gpu);
    const Kernel store = module.kernel("store");
    const Stream busy{gpu, {.non_blocking = true}};
    store.launch(LaunchConfig{1, 1}.on(busy), 5);
    int seen = 0;
    const Graph graph(gpu, [&](const Stream& recorded) {
        store.launch(LaunchConfig{1, 1}.on(recorded), 6);
        std::thread{[&] { seen = module.get<int>("value"); }}.join();
    });
    CHECK(seen == 5);
    graph.launch(busy);
    CHECK(module.get<int>("value") == 6);
}

TEST_CASE("a stream's buffer outlasts its use on another stream") {
    const Device gpu = require_gpu();
    const Kernel put = slow_kernels(gpu).kernel("put");
    const Stream home{gpu, {.non_blocking = true}};
    const auto check_outlasts = [&](const std::function<void(Buffer<int>&)>& use) {
        {
            auto first = home.allocate<int>(1);
            home.synchronize();
            use(first);
        }
        auto second = home.allocate<int>(1);
        home.fill(second, 2);
        CHECK(gpu.download(second).front() == 2);
    };
    check_outlasts([&](Buffer<int>& x) { put.launch({1, 1}, x, 1); });
    // This stream is destroyed before the buffer.
    check_outlasts([&](Buffer<int>& x) { put.launch(LaunchConfig{1, 1}.on(Stream{gpu}), x, 1); });
    auto plain = gpu.allocate<int>(1);
    const Stream other{gpu};
    check_outlasts([&](Buffer<int>& x) {
        put.launch(LaunchConfig{1, 1}.on(other), plain, 1);
        other.copy(plain, x);
    });
    // NOLINTNEXTLINE(*-cstyle-cast)
    const LaunchConfig per_thread = LaunchConfig{1, 1}.on(Stream::adopt(gpu, CU_STREAM_PER_THREAD));
    check_outlasts([&](Buffer<int>& x) {
        put.launch(per_thread, x, 1);
        std::thread{[&] {
            Stream::adopt(gpu, CU_STREAM_PER_THREAD).fill(x, 1);
        }}.join();  // NOLINT(*-cstyle-cast)
    });
}

TEST_CASE("a variable's buffer outlasts the host's hold on it") {
    const Device gpu = require_gpu();
    const Module module = gpu.load(Source::text(
        "__constant__ int* table; __global__ void look_up(int* out) { *out = *table; }"));
    auto out = gpu.allocate<int>(1);
    module.set("table", gpu.upload(std::array{5}));
    const auto next = gpu.upload(std::array{6});
    module.kernel("look_up").launch({1, 1}, out);
    CHECK(gpu.download(out).front() == 5);
}

TEST_CASE("a buffer of the per-thread stream outlasts its work when another thread drops it") {
    const Device gpu = require_gpu();
    const Kernel put = slow_kernels(gpu).kernel("put");
    const Stream stream = Stream::adopt(gpu, CU_STREAM_PER_THREAD);  // NOLINT(*-cstyle-cast)
    std::optional<Buffer<int>> first;
    std::latch is_queued{1};
    std::latch is_checked{1};
    const std::jthread other{[&] {
        put.launch(LaunchConfig{1, 1}.on(stream), first.emplace(stream.allocate<int>(1)), 1);
        is_queued.count_down();
        is_checked.wait();
    }};
    is_queued.wait();
    first.reset();
    auto second = stream.allocate<int>(1);
    stream.fill(second, 2);
    gpu.synchronize();
    is_checked.count_down();
    CHECK(gpu.download(second).front() == 2);
}

TEST_CASE("a stream's freed memory is refused and its addresses go to no one else") {
    const Device gpu = require_gpu();
    const Kernel put = slow_kernels(gpu).kernel("put");
    const Stream stream{gpu};
    int* const freed = stream.allocate<int>(1 << 20).data();
    for (int twice = 0; twice < 2; ++twice) {
        check_error(ErrorCode::arguments_refused, {"may have been freed"},
                    [&] { put.launch({1, 1}, freed, 1); });
        gpu.synchronize();  // which trims the pool
    }
    auto ordinary = gpu.allocate<int>(1 << 20);
    auto again = stream.allocate<int>(1 << 20);
    put.launch(LaunchConfig{1, 1}.on(stream), again.data() + 1, 3);
    put.launch(LaunchConfig{1, 1}.on(stream), ordinary.data(), 4);
    CHECK(gpu.download(again.view(1, 1)).front() == 3);
    CHECK(gpu.download(ordinary.view(0, 1)).front() == 4);
}

}  // namespace
}  // namespace gantry::test
