#include <gantry/tuning.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against tuning.hpp works") {
    const auto results =
        gantry::TuningResults::read(gantry::test::case_file("workbench/format-1.tuning.json"));
    const gantry::Device gpu = some_gpu();
    const std::optional<gantry::TunedVariant> best =
        results.best(gpu, some_source(), "scale", 1000, {});
    CHECK_FALSE(best);
    if (best) {
        const gantry::Kernel scale =
            gpu.load(some_source(), best->options()).kernel(best->kernel_name());
        scale.launch(best->problem_size() == 1000 ? best->config() : best->cover(1000), nullptr,
                     best->microseconds(), best->value("TILE").size());
    }
}
