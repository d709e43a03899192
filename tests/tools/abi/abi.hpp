#pragma once

#include "tests/tools/cli.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <string>
#include <vector>

namespace gantry::test {

using Words = std::vector<std::string>;

/// Runs `gantry abi` in a folder, with no driver unless `environment` gives it one.
inline Outcome abi_in(const std::filesystem::path& folder, Words arguments,
                      Words environment = {}) {
    arguments.insert(arguments.begin(), {"/usr/bin/env", "-C", folder, GANTRY_CLI, "abi"});
    environment.insert(environment.begin(), {no_driver, "GANTRY_LOG="});
    return run(arguments, environment);
}

/// Gives its standard output.
inline std::string must_pass(const std::filesystem::path& folder, const Words& arguments) {
    const Outcome outcome = abi_in(folder, arguments);
    REQUIRE_MESSAGE(outcome.status == 0, (outcome.out + outcome.err));
    return outcome.out;
}

/// PTX for sm_80 with these declarations.
inline std::string ptx_with(std::string_view declarations) {
    return fmt::format(".version 8.0\n.target sm_80\n.address_size 64\n{}\n", declarations);
}

inline std::string ptx_kernel(std::string_view symbol, std::string_view params,
                              std::string_view directives = "") {
    return fmt::format(".visible .entry {}({})\n{}\n{{\nret;\n}}\n", symbol, params, directives);
}

/// "break moved, note renamed", for the kernel or variable of that name in a JSON report.
inline std::string changes_to(const nlohmann::json& report, const std::string& name) {
    std::string list;
    for (const auto& finding : report.at("findings")) {
        const std::string title = finding.at("name");
        if (title == name || title.starts_with(name + "(")) {
            for (const auto& change : finding.at("changes")) {
                list += fmt::format("{}{} {}", list.empty() ? "" : ", ",
                                    change.at("severity").get<std::string>(),
                                    change.at("kind").get<std::string>());
            }
        }
    }
    return list;
}

}  // namespace gantry::test
