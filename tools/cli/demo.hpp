#pragma once

#include "tools/cli/exit_status.hpp"

namespace gantry::cli {

ExitStatus demo();

}  // namespace gantry::cli
