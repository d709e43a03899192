#include <gantry/gantry.h>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against gantry.h works") {
    CHECK(sizeof(gantry_arg) == 24);
    CHECK(sizeof(gantry_launch_config) == 96);
    CHECK(sizeof(gantry_signature_info) == 48);
    CHECK(sizeof(gantry_param_info) == 32);
    CHECK(sizeof(gantry_variable_info) == 32);
    CHECK(std::array{GANTRY_BYTES, GANTRY_I32, GANTRY_F16, GANTRY_F64} ==
          std::array{gantry_type{0}, gantry_type{4}, gantry_type{10}, gantry_type{13}});
    CHECK(gantry_cover(5, 1, 1).flags == 1);
    CHECK(std::string{gantry_version()} == GANTRY_VERSION);
    gantry_source* source = nullptr;
    CHECK(gantry_source_file("", &source) == 1);
    CHECK(gantry_source_text("", nullptr, &source) == 0);
    gantry_source_free(source);
}
