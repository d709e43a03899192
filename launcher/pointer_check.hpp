#pragma once

#include "launcher/context.hpp"

#include <cstdint>
#include <string>

namespace gantry::detail {

/// Why a kernel in `context` cannot use an address, as in "memory of device 1". Empty if it can.
/// For the device's own memory it makes one driver call, and no allocation.
std::string obstacle_at(const Context& context, std::uint64_t address);

}  // namespace gantry::detail
