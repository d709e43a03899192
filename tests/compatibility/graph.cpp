#include <gantry/graph.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against graph.hpp works") {
    const gantry::Device gpu = some_gpu();
    const gantry::Kernel scale = some_kernel(gpu);
    const gantry::Graph graph{gpu, [&](const gantry::Stream& recorded) {
                                  scale.launch(gantry::cover(1).on(recorded), nullptr, 1, 1);
                              }};
    graph.update(0, nullptr, 2, 2);
    graph.update(0, gantry::cover(2), nullptr, 2, 2);
    graph.launch(gpu.default_stream());
    CHECK(graph.size() == 1);
    CHECK(graph.signature(0).name() == "scale");
    CHECK(graph.native() != nullptr);
}
