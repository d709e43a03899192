#include <gantry/variable.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against variable.hpp works") {
    const gantry::Image image = gantry::compile(some_source());
    const gantry::Variable& salt = image.variables()[1];
    CHECK(salt.name() == "salt");
    CHECK(salt.symbol() == "salt");
    CHECK(salt.size() == 8);
    CHECK(salt.space() == gantry::MemorySpace::constant);
    CHECK(image.variables()[0].space() == gantry::MemorySpace::global);
}
