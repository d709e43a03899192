#include "tests/support/checks.hpp"

namespace gantry::test {

void check_says(const std::string& text, Phrases phrases, std::source_location where) {
    INFO(std::string{where.file_name()}, ":", where.line());
    for (const std::string_view phrase : phrases) {
        CHECK_MESSAGE(text.find(phrase) != std::string::npos, "no \"", std::string{phrase},
                      "\" in:\n", text);
    }
}

void check_error(ErrorCode code, Phrases phrases, const std::function<void()>& work,
                 std::source_location where) {
    INFO(std::string{where.file_name()}, ":", where.line());
    try {
        work();
    } catch (const Error& error) {
        CHECK_MESSAGE(error.code() == code, std::string{error.what()});
        check_says(error.what(), phrases, where);
        return;
    }
    FAIL_CHECK("nothing was thrown");
}

}  // namespace gantry::test
