#include <gantry/image.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against image.hpp works") {
    const gantry::Image image = gantry::compile(some_source(), {.arch = "sm_90"});
    CHECK(image.name() == "source.cu");
    CHECK(image.log().empty());
    CHECK_FALSE(image.ptx().empty());
    CHECK(image.kernels().size() == 2);
    CHECK(image.variables().size() == 2);
    const gantry::Image cubin = gantry::Image::from_bytes(image.cubin(), "cubin");
    CHECK(cubin.parts().size() == 1);
    CHECK(cubin.for_arch("sm_90").kernel("scale").param_bytes() == 16);
    CHECK_THROWS(static_cast<void>(gantry::Image::read("")));
}
