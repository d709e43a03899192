#pragma once

#include "launcher/device_info.hpp"

#include <gantry/launch_config.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

/// From the launch that was asked for to a grid and block that the device takes.
namespace gantry::detail {

struct KernelLimits {
    std::int64_t max_block_threads;
    std::int64_t best_block_threads;  ///< for occupancy
    std::size_t max_shared_bytes;     ///< dynamic
};

struct LaunchShape {
    Extent grid;
    Extent block;
};

/// Throws past a limit, naming `kernel_label`. Every value in the result fits an `unsigned`.
LaunchShape shape_of(const LaunchRequest& request, const DeviceInfo& device,
                     const KernelLimits& kernel, std::string_view kernel_label);

/// Rounds up, and does not overflow.
template <class Integer>
constexpr Integer divide_up(Integer count, Integer step) noexcept {
    return (count / step) + (count % step == 0 ? 0 : 1);
}

}  // namespace gantry::detail
