#include <gantry/gantry.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against gantry.hpp works") {
    const gantry::Device gpu = some_gpu();
    auto x = gpu.upload(std::vector(4, 1.0F));
    const gantry::Kernel scale = gpu.load(some_source()).kernel("scale");
    scale.launch(gantry::cover(4), x, 2, 4);
    CHECK(gantry::ParamPacker{scale.signature()}.push(x).push(2).push(4).bytes().size() == 16);
}
