#pragma once

#include "tools/abi/model.hpp"
#include "tools/abi/report/report.hpp"

namespace gantry::abi {

/// A break if some launch that was right is now refused, or means something else.
Changes compare_bounds(const Bounds& before, const Bounds& after);

}  // namespace gantry::abi
