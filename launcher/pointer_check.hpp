#pragma once

#include "ptx/abi/packing.hpp"

#include <cstdint>

namespace gantry::detail {

/// One driver call.
bool is_own_memory(const Context& context, std::uint64_t address);

Obstacle obstacle_at(const Destination& destination, std::uint64_t address);

}  // namespace gantry::detail
