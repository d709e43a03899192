#include <gantry/error.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against error.hpp works") {
    using enum gantry::ErrorCode;
    for (int number = 1; const auto code : {bad_input, bad_request, compile_failed, not_found,
                                            arguments_refused, bad_launch, out_of_memory,
                                            library_missing, no_device, driver_failed, timed_out}) {
        CHECK(static_cast<int>(code) == number++);
    }
    const gantry::Error& lost = gantry::ContextLost{"lost"};
    CHECK(lost.code() == driver_failed);
    CHECK_THROWS_AS(static_cast<void>(gantry::Source::file("")), gantry::Error);
}
