#pragma once

#include "tools/workbench/run/trial.hpp"

#include <memory>

namespace gantry::workbench {

/// In this process, which cannot use the GPU again once a kernel has faulted.
std::unique_ptr<Runner> local_runner(int device);

}  // namespace gantry::workbench
