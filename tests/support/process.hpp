#pragma once

#include <string>
#include <vector>

namespace gantry::test {

struct Outcome {
    int status;  ///< -1 if a signal ended it
    std::string out;
    std::string err;
};

/// Runs a program with no shell. `environment` adds `NAME=VALUE` settings.
Outcome run(const std::vector<std::string>& command,
            const std::vector<std::string>& environment = {});

}  // namespace gantry::test
