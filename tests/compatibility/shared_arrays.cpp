#include <gantry/shared_arrays.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against shared_arrays.hpp works") {
    const gantry::SharedArrays<char, double> arrays{3, 2};
    CHECK(arrays.size<1>() == 2);
    CHECK(arrays.bytes() == 24);
}
