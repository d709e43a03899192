#include "tests/support/gpu.hpp"

#include <future>

namespace gantry::test {
namespace {

Kernel adding_kernel(const Device& gpu) {
    return gpu
        .load(Source::text(R"(
        __global__ void add(int* values, const int* step, int n) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) values[i] += *step;
        })"))
        .kernel("add");
}

TEST_CASE("a graph replays launches and copies after their kernel and inputs have gone") {
    const Device gpu = require_gpu();
    const Stream stream{gpu};
    constexpr int n = 5000;
    auto values = gpu.upload(std::vector(n, 0));
    auto step = gpu.allocate_pinned<int>(1);
    auto total = gpu.allocate_pinned<long>(1);
    const Graph graph{gpu, [&](const Stream& on) {
                          auto staged = on.allocate<int>(1);
                          auto sum = on.allocate<long>(1);
                          on.upload(step, staged);
                          adding_kernel(gpu).launch(cover(n).on(on), values, staged, n);
                          kernels::sum(on, values, sum);
                          on.download(sum, total);
                      }};
    const auto replay_with = [&](int value) {
        step[0] = value;
        graph.launch(stream);
        stream.synchronize();
        return total[0];
    };
    CHECK(kernels::sum(stream, values) == 0);
    CHECK(replay_with(1) == n);
    CHECK(replay_with(10) == 11 * n);

    graph.update(0, cover(10), values, gpu.upload(std::vector{100}), 10);
    CHECK(replay_with(0) == (11 * n) + 1000);
    graph.update(0, cover(0), values, step, 0);
    CHECK(replay_with(5) == (11 * n) + 1000);
    graph.update(0, cover(n), values, step, n);
    CHECK(replay_with(5) == (16 * n) + 1000);
}

TEST_CASE("a graph branches to a second stream and joins it") {
    const Device gpu = require_gpu();
    const Kernel add = adding_kernel(gpu);
    const Stream side{gpu};
    const Event event{gpu, {.timed = false}};
    auto values = gpu.upload(std::vector{0, 0, 3});
    const auto branch = [&](const Stream& on) {
        event.record(on);
        side.wait(event);
        add.launch(cover(1).on(side), values.view(0, 1), values.view(2, 1), 1);
    };
    check_error(ErrorCode::bad_request, {"must wait in turn"}, [&] { Graph{gpu, branch}; });

    const Graph graph{gpu, [&](const Stream& on) {
                          branch(on);
                          event.record(side);
                          on.wait(event);
                          add.launch(cover(1).on(on), values.view(1, 1), values.view(0, 1), 1);
                      }};
    CHECK(graph.size() == 2);
    graph.launch(side);
    graph.launch(side);
    CHECK(gpu.download(values) == std::vector{6, 9, 3});
}

TEST_CASE("a recording that throws leaves the device usable") {
    const Device gpu = require_gpu();
    const Kernel add = adding_kernel(gpu);
    auto values = gpu.upload(std::vector{1});
    check_error(ErrorCode::arguments_refused, {"given 1"}, [&] {
        Graph{gpu, [&](const Stream& on) {
                  add.launch(cover(1).on(on), values, values, 1);
                  add.launch(cover(1).on(on), values);
              }};
    });
    Graph{gpu, [](const Stream&) {}}.launch(gpu.default_stream());
    gpu.synchronize();
    CHECK(gpu.download(values).front() == 1);
}

TEST_CASE("threads record and launch and free at the same time") {
    const Device gpu = require_gpu();
    const Kernel add = adding_kernel(gpu);
    const auto work = [&](int step) {
        const Stream stream{gpu};
        auto values = gpu.upload(std::vector{0, step});
        for (int round = 0; round < 50; ++round) {
            Graph{gpu,
                  [&](const Stream& on) {
                      auto copy = on.allocate<int>(1);
                      on.copy(values.view(1, 1), copy);
                      add.launch(cover(1).on(on), values, copy, 1);
                  }}
                .launch(stream);
            add.launch({1, 1}, values, gpu.upload(std::vector{step}), 1);
        }
        return gpu.download(values).front();
    };
    std::vector<std::future<int>> threads;
    for (int step = 1; step <= 4; ++step) {
        threads.push_back(std::async(std::launch::async, work, step));
    }
    for (int step = 1; auto& thread : threads) {
        CHECK(thread.get() == 100 * step++);
    }
}

}  // namespace
}  // namespace gantry::test
