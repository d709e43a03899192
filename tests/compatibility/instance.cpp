#include <gantry/instance.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against instance.hpp works") {
    CHECK(gantry::instance<float, std::integral_constant<int, 16>>("tile") == "tile<float, 16>");
}
