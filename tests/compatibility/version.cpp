#include <gantry/version.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against version.hpp works") {
    CHECK(std::string{gantry::version()} == GANTRY_VERSION);
}
