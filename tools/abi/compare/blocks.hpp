#pragma once

#include "tools/abi/compare/slot_changes.hpp"
#include "tools/abi/model.hpp"
#include "tools/abi/report/report.hpp"

namespace gantry::abi {

/// Empty if both blocks have the same fields in the same places.
Blocks blocks_of(const KernelEntry& before, const KernelEntry& after, const TypeContext& context);

}  // namespace gantry::abi
