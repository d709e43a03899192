#pragma once

#include "ptx/abi/packing.hpp"

#include <cstdint>
#include <string>

namespace gantry::detail {

/// Why a kernel cannot use an address, as in "memory of device 1". Empty if it can.
/// For the device's own memory it makes one driver call, and no allocation.
std::string obstacle_at(const Destination& destination, std::uint64_t address);

}  // namespace gantry::detail
