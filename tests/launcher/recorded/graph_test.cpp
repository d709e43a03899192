#include "tests/launcher/recorded/fixture.hpp"
#include "tests/support/files.hpp"
#include "tests/support/layouts.hpp"

#include <algorithm>
#include <thread>

namespace gantry::test {
namespace {

struct Graphs : Recorded {
    /// One launch of vadd on the recording driver's fixed addresses.
    [[nodiscard]] Graph one_vadd(const LaunchConfig& config) const {
        return {gpu, [&](const Stream& on) {
                    vadd.launch(config.on(on), address(0x1000), 1, address(0x2000), address(0x3000),
                                1);
                }};
    }

    void check_not_recorded(Phrases phrases, const std::function<void(const Stream&)>& work) const {
        check_error(ErrorCode::bad_request, phrases, [&] { Graph{gpu, work}; });
    }

    Device gpu;
    Stream stream{gpu};
    Kernel vadd{gpu.load(two_kernels()).kernel("vadd")};
};

TEST_CASE_FIXTURE(Graphs, "a graph's work runs at each replay and not before") {
    auto values = gpu.upload(std::vector{1.0F, 2.0F});
    auto pinned = gpu.allocate_pinned<float>(2);
    const Graph graph{gpu, [&](const Stream& on) {
                          vadd.launch(cover(2).on(on), values, 1, values, values, 2);
                          on.download(values, pinned);
                          on.fill(values, 9);
                          kernels::sum(on, values.view(0, 1), values.view(1, 1));
                      }};
    CHECK(recording().launches.empty());
    CHECK(gpu.download(values) == std::vector{1.0F, 2.0F});
    REQUIRE(graph.size() == 2);
    CHECK(graph.signature(1).name() == "sum_f32");

    graph.launch(stream);
    CHECK(pinned[1] == 2);
    graph.launch(gpu.default_stream());
    CHECK(pinned[1] == 9);
    CHECK(recording().launches.size() == 4);
}

TEST_CASE_FIXTURE(Graphs, "an update is checked like a launch and a refusal changes nothing") {
    const Graph graph = one_vadd({3, 32});
    float* const p = address(0x1000);
    float on_host = 0;
    graph.update(0, p, 2.0, address(0x2000), address(0x3000), 5L);
    constexpr auto refused = ErrorCode::arguments_refused;
    check_error(refused, {"given 1"}, [&] { graph.update(0, p); });
    check_error(refused, {"in the order"}, [&] { graph.update(0, p, p, p, 2.0F, 5); });
    check_error(refused, {"(B)", "host memory"}, [&] { graph.update(0, p, 1, &on_host, p, 5); });
    check_error(ErrorCode::bad_launch, {"1024"},
                [&] { graph.update(0, LaunchConfig{1, 2000}, p, 1, p, p, 5); });
    check_error(ErrorCode::bad_request, {"not its clusters"},
                [&] { graph.update(0, cover(1).cluster(2), p, 1, p, p, 5); });
    check_error(ErrorCode::bad_request, {"no launch 1 in a graph of 1 launch (vadd)"},
                [&] { graph.update(1, p, 1, p, p, 5); });
    graph.launch(stream);
    CHECK(hex_of(last_launch().params) == vadd_block);
    CHECK(last_launch().grid[0] == 3);

    check_error(ErrorCode::bad_launch, {"at most 20 fit"}, [&] {
        one_vadd(LaunchConfig{1, 1024}.cooperative())
            .update(0, LaunchConfig{21, 1024}, p, 1, p, p, 5);
    });
}

TEST_CASE_FIXTURE(Graphs, "an update can change a launch's grid and empty it") {
    const Graph graph = one_vadd({1, 32});
    const auto replay_with = [&](int count) {
        graph.update(0, cover(count), nullptr, 1, nullptr, nullptr, count);
        graph.launch(stream);
    };
    replay_with(0);
    CHECK(recording().launches.empty());
    replay_with(2000);
    CHECK(last_launch().grid[0] == 3);

    const Graph empty = one_vadd(cover(0));
    CHECK(empty.size() == 1);
    check_error(ErrorCode::bad_request, {"recorded with no blocks"},
                [&] { empty.update(0, cover(1), nullptr, 1, nullptr, nullptr, 1); });
}

TEST_CASE_FIXTURE(Graphs, "a graph keeps Gantry's memory however it was passed") {
    struct Hidden {
        long pad;
        float* data;
    };
    const Graph graph{
        gpu, [&](const Stream& on) {
            auto a = on.allocate<float>(1);
            auto b = stream.allocate<float>(10);
            auto c = gpu.allocate<float>(100);
            auto d = gpu.allocate<float>(1000);
            const auto unused = on.allocate<float>(10'000);
            vadd.launch(cover(1).on(on), a, 1, b.view(9, 1), c.data(), 1);
            gpu.load(Source::text("struct H { long pad; float* p; }; __global__ void k(H) {}"))
                .kernel("k")
                .launch(cover(1).on(on), Hidden{0, d.data()});
        }};
    CHECK(recording().allocated_bytes == 4 * 1111);
    graph.launch(stream);
    recording().calls.clear();
    graph.update(0, nullptr, 1, nullptr, nullptr, 0);
    CHECK(recording().allocated_bytes == 4 * 1000);

    // Freeing in a stream's order would not have waited for the replay.
    const auto& calls = recording().calls;
    CHECK(std::ranges::find(calls, "cuEventSynchronize") <
          std::ranges::find(calls, "cuMemFreeAsync"));
}

TEST_CASE_FIXTURE(Graphs, "a replay is refused once the host has freed memory that it uses") {
    const Graph graph = one_vadd({1, 1});
    recording().calls.clear();
    graph.launch(stream);
    CHECK(std::ranges::count(recording().calls, "cuPointerGetAttributes") == 1);

    const Phrases freed{"argument 1 of kernel vadd uses 0x1000, which has been freed"};
    recording().regions.clear();
    check_error(ErrorCode::arguments_refused, freed, [&] { graph.launch(stream); });
    recording().regions.push_back({0x800, 0x8000, CU_MEMORYTYPE_DEVICE, 0, 0});
    check_error(ErrorCode::arguments_refused, freed, [&] { graph.launch(stream); });
    graph.update(0, address(0x1000), 1, nullptr, nullptr, 1);
    graph.launch(stream);
    CHECK(recording().launches.size() == 2);

    recording().regions.clear();
    check_error(ErrorCode::arguments_refused, {"(A)", "freed"},
                [&] { static_cast<void>(one_vadd({1, 1})); });
}

TEST_CASE_FIXTURE(Graphs, "work that a recording would miss is refused") {
    auto values = gpu.allocate<float>(2);
    std::vector<float> pageable(2);
    const Graph other = one_vadd({1, 1});
    const auto launch_on = [&](const LaunchConfig& config) {
        vadd.launch(config, values, 1, values, values, 2);
    };
    check_not_recorded({"kernel vadd would run now"}, [&](const Stream&) { launch_on({1, 1}); });
    check_not_recorded({"kernel vadd would run now"},
                       [&](const Stream&) { launch_on(cover(1).on(stream)); });
    check_not_recorded({"a fill would run now"}, [&](const Stream&) { stream.fill(values, 0); });
    check_not_recorded({"upload", "would run now"},
                       [&](const Stream&) { gpu.upload(pageable, values); });
    check_not_recorded({"download", "would run now"},
                       [&](const Stream&) { gpu.download(values, pageable); });
    check_not_recorded({"would run now"}, [&](const Stream&) { gpu.synchronize(); });
    check_not_recorded({"PinnedBuffer"}, [&](const Stream& on) { on.upload(pageable, values); });
    check_not_recorded({"PinnedBuffer"}, [&](const Stream& on) { on.download(values, pageable); });
    check_not_recorded({"cannot be waited for"}, [&](const Stream& on) { on.synchronize(); });
    check_not_recorded({"sum cannot wait"},
                       [&](const Stream& on) { static_cast<void>(kernels::sum(on, values)); });
    check_not_recorded({"on a stream that is being recorded"},
                       [&](const Stream& on) { other.launch(on); });
    check_not_recorded({"needs a function"}, nullptr);
    CHECK(recording().launches.empty());
    check_error(ErrorCode::bad_request,
                {"a graph of 1 launch (vadd) is on device 0", "stream is on device 1"},
                [&] { other.launch(Stream{Device{1}}); });
}

TEST_CASE_FIXTURE(Graphs, "another thread launches as usual during a recording or adds to it") {
    const Graph graph{gpu, [&](const Stream& on) {
                          std::jthread{[&] {
                              vadd.launch({1, 1}, nullptr, 1, nullptr, nullptr, 0);
                              vadd.launch(cover(1).on(on), nullptr, 1, nullptr, nullptr, 0);
                          }}.join();
                      }};
    CHECK(recording().launches.size() == 1);
    CHECK(graph.size() == 1);
}

}  // namespace
}  // namespace gantry::test
