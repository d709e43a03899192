#pragma once

#include "launcher/launch_shape.hpp"
#include "launcher/module_state.hpp"

#include <gantry/signature.hpp>

#include <memory>
#include <string>

namespace gantry::detail {

/// Everything that a launch needs, fetched once and never changed, so a launch takes no lock.
struct KernelState {
    std::shared_ptr<const ModuleState> module;
    const Context* context;  ///< the module's
    CUfunction function;
    Signature signature;
    std::string label;  ///< "kernel vadd"
    KernelLimits limits;
    bool is_strict{false};
};

/// Needs the function's context to be current.
KernelLimits query_limits(CUfunction function, std::string_view label);

}  // namespace gantry::detail
