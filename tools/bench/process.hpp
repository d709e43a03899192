#pragma once

#include <string>
#include <vector>

namespace gantry::bench {

struct Run {
    double seconds;
    std::string output;
};

/// Runs a program that must succeed. Its output goes to a file, which is read once it has ended.
Run run_process(std::vector<std::string> command);

}  // namespace gantry::bench
