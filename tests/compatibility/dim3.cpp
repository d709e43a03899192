#include <gantry/dim3.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against dim3.hpp works") {
    constexpr gantry::Dim3 extent{std::size_t{4}, 2};
    CHECK(extent.x() == 4);
    CHECK(extent.y() == 2);
    CHECK(extent.z() == 1);
}
