#include <gantry/module.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against module.hpp works") {
    const gantry::Module module =
        some_gpu().load(gantry::compile(some_source(), {.arch = "sm_90"}));
    module.set("gain", 0.5);
    module.set("salt", std::array{1, 2});
    CHECK(module.get<float>("gain") == 0.5F);
    CHECK(module.symbol<const int>("salt").size() == 2);
    CHECK(module.kernel("scale").signature().name() == "scale");
}
