#pragma once

#include "tools/cli/workbench/request.hpp"

#include <CLI/CLI.hpp>

namespace gantry::cli {

/// `run`, `replay` and `tune`. The one that is parsed sets the request's action.
void add_workbench_commands(CLI::App& app, WorkRequest& request);

}  // namespace gantry::cli
