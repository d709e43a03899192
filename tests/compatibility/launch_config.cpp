#include <gantry/launch_config.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against launch_config.hpp works") {
    const gantry::Device gpu = some_gpu();
    const gantry::Kernel scale = some_kernel(gpu);
    const gantry::LaunchConfig config{{2, 2}, 64};
    scale.launch(config.on(gpu.default_stream()).shared_bytes(16).cooperative(), nullptr, 1, 1);
    scale.launch(gantry::cover(100, 2).cluster(2).programmatic_dependent(), nullptr, 1, 1);
    CHECK(scale.occupancy(config).block_threads == 64);
}
