#pragma once

#include "tools/cli/abi/request.hpp"

#include <CLI/CLI.hpp>

namespace gantry::cli {

/// Parsing sets the request's action.
const CLI::App* add_abi_commands(CLI::App& app, AbiRequest& request);

}  // namespace gantry::cli
