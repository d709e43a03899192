#include <gantry/unchecked.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against unchecked.hpp works") {
    const gantry::Unchecked<int> bits = gantry::unchecked(1);
    CHECK(bits.value == 1);
    CHECK_NOTHROW(some_kernel(some_gpu()).launch({1, 1}, gantry::unchecked(1.0), bits, 1));
}
