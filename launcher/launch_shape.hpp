#pragma once

#include "launcher/device_info.hpp"

#include <gantry/launch_config.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

/// From the launch that was asked for to a grid and block that the device takes.
namespace gantry::detail {

struct KernelLimits {
    std::int64_t max_block_threads{0};
    std::int64_t best_block_threads{0};  ///< for occupancy
    std::size_t max_shared_bytes{0};     ///< dynamic

    /// Whether it has one of the four below, which few kernels do.
    bool has_demands{false};
    bool needs_cluster{false};
    bool grid_counts_clusters{false};
    std::optional<Extent> required_block{};
    std::optional<Extent> required_cluster{};
};

struct LaunchShape {
    Extent grid;
    Extent block;
    std::size_t shared_bytes;

    [[nodiscard]] bool is_empty() const noexcept { return grid[0] == 0; }
};

/// Throws past a limit, naming `kernel_label`. Every value in the result fits an `unsigned`.
/// `needed_shared` is what the arguments ask for.
LaunchShape shape_of(const LaunchRequest& request, std::size_t needed_shared,
                     const DeviceInfo& device, const KernelLimits& kernel,
                     std::string_view kernel_label);

/// The launch's own or else the kernel's, or one block.
Extent cluster_of(const LaunchRequest& request, const KernelLimits& kernel);

[[noreturn, gnu::cold]] void refuse_launch(std::string_view kernel_label, const DeviceInfo& device,
                                           std::string_view problem);

inline std::int64_t volume(const Extent& extent) {
    return extent[0] * extent[1] * extent[2];
}

/// Rounds up, and does not overflow.
template <class Integer>
constexpr Integer divide_up(Integer count, Integer step) noexcept {
    return (count / step) + (count % step == 0 ? 0 : 1);
}

}  // namespace gantry::detail
