#pragma once

#include "tools/cli/exit_status.hpp"

namespace gantry::cli {

ExitStatus demo(bool json);

}  // namespace gantry::cli
