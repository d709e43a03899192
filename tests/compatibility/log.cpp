#include <gantry/log.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against log.hpp works") {
    int lines = 0;
    gantry::configure_log(
        gantry::LogOptions{.level = gantry::LogLevel::debug,
                           .on_message = [&](gantry::LogLevel level, std::string_view) {
                               lines += level < gantry::LogLevel::warning ? 1 : 0;
                           }});
    static_cast<void>(gantry::compile(some_source()));
    gantry::configure_log({.level = gantry::LogLevel::off});
    CHECK(lines > 0);
}
