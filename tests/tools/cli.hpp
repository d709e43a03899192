#pragma once

#include "tests/support/checks.hpp"
#include "tests/support/process.hpp"

#include <string>
#include <vector>

namespace gantry::test {

inline constexpr const char* no_driver = "GANTRY_LIBCUDA=/nowhere/libcuda.so.1";
inline constexpr const char* no_nvrtc = "GANTRY_NVRTC=/nowhere/libnvrtc.so";
inline constexpr const char* recording_driver = "GANTRY_LIBCUDA=" RECORDING_DRIVER;

/// Runs the command as on a machine with no driver, unless `environment` gives it one.
inline Outcome run_gantry(std::vector<std::string> arguments,
                          std::vector<std::string> environment = {}) {
    arguments.insert(arguments.begin(), GANTRY_CLI);
    environment.insert(environment.begin(), {no_driver, "GANTRY_LOG="});
    return run(arguments, environment);
}

/// A failure has its status and its message, and prints no result.
inline void check_failure(const Outcome& outcome, int status, Phrases phrases) {
    CHECK_MESSAGE(outcome.status == status, outcome.err);
    CHECK(outcome.out.empty());
    check_says(outcome.err, phrases);
}

}  // namespace gantry::test
