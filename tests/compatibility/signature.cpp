#include <gantry/signature.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against signature.hpp works") {
    const gantry::Signature scale = gantry::compile(some_source()).kernel("scale");
    const gantry::Param& last = scale.params().back();
    CHECK(last.offset() + last.size() == scale.param_bytes());
    CHECK(scale.symbol() == scale.name());
    CHECK(scale.declaration() == "scale(float* x, float a, int n)");
    using enum gantry::Knowledge;
    for (const auto less : {sizes, kinds, types}) {
        CHECK(less < scale.knowledge());
    }
    CHECK(scale.knowledge() == declarations);
    CHECK_THROWS(scale.check_block({}));
}
