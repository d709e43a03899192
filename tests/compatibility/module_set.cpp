#include <gantry/module_set.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against module_set.hpp works") {
    const gantry::Device gpu = some_gpu();
    const gantry::ModuleSet modules{gantry::Device::all(), some_source(), {.fast_math = true}};
    modules.set("gain", 2);
    CHECK(modules.on(gpu).get<float>("gain") == 2);
    CHECK(gantry::ModuleSet{{gpu}, gantry::compile(some_source(), {.arch = "sm_90"})}
              .on(gpu)
              .native() != nullptr);
}
