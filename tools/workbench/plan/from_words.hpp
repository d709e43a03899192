#pragma once

#include "tools/workbench/plan/build.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace gantry::workbench {

struct PlanWords {
    std::vector<std::string> arguments{};
    std::vector<std::string> variables{};   ///< `NAME=VALUE`
    std::vector<std::string> references{};  ///< `[NAME=]FILE`
    std::uint64_t seed{0};

    bool operator==(const PlanWords&) const = default;
};

/// Checks every word against the kernel, and every file but for whether outputs can be written.
Plan plan_from_words(const PlanWords& words, const Build& build);

}  // namespace gantry::workbench
