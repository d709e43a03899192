#include <gantry/field.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against field.hpp works") {
    const std::vector<gantry::Field> fields =
        gantry::compile(some_source()).kernel("shape").fields();
    const gantry::Field& columns = fields.at(0).members()[1];
    CHECK(columns.name() == "columns");
    CHECK(columns.type() == "int");
    CHECK(columns.offset() == 4);
    CHECK(columns.size() == 4);
}
