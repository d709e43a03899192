#include <gantry/source.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against source.hpp works") {
    const gantry::test::TempFolder folder;
    CHECK(gantry::Source::file(folder.write("k.cu", "a\r\n")).code() == "a\n");
    CHECK(gantry::Source::text("", "k.cu").name() == "k.cu");
    CHECK_THROWS(static_cast<void>(gantry::Source::from_bundle({})));
}
