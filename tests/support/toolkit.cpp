#include "tests/support/toolkit.hpp"

#include "tests/support/process.hpp"

#include <doctest/doctest.h>

namespace gantry::test {

void must_run(const std::vector<std::string>& command) {
    const Outcome outcome = run(command);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
}

std::filesystem::path nvcc(const TempFolder& folder, const std::string& name,
                           const std::filesystem::path& input, std::vector<std::string> options) {
    std::filesystem::path output = folder.path() / name;
    options.insert(options.begin(), {GANTRY_NVCC, input, "-o", output});
    must_run(options);
    return output;
}

std::filesystem::path toolkit_library(const std::string& name) {
    return std::filesystem::path{GANTRY_CURAND}.parent_path() / name;
}

}  // namespace gantry::test
