#include <gantry/param_packer.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against param_packer.hpp works") {
    CHECK(gantry::ParamPacker{}.push('a').push(1.0).bytes().size() == 16);
    const gantry::Signature scale = gantry::compile(some_source()).kernel("scale");
    CHECK(gantry::ParamPacker{scale}.push(nullptr).push(1.0).push(1).bytes().size() == 16);
    CHECK_THROWS(gantry::ParamPacker::strict(scale).push(nullptr).push(1.0));
}
