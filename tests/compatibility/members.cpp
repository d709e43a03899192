#include <gantry/members.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against members.hpp works") {
    struct Extent {
        int columns, rows;
    };
    CHECK(gantry::compare_members<Extent>);
    CHECK_THROWS(some_gpu().load(some_source()).kernel("shape").launch({1, 1}, Extent{}));
}
