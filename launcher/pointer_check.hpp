#pragma once

#include "ptx/abi/packing.hpp"

#include <cstdint>

namespace gantry::detail {

/// For the device's own memory it makes one driver call, and no allocation.
Obstacle obstacle_at(const Destination& destination, std::uint64_t address);

}  // namespace gantry::detail
