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

inline Extent extent_of(Dim3 dim) noexcept {
    return {dim.x(), dim.y(), dim.z()};
}

inline std::int64_t volume(const Extent& extent) noexcept {
    return extent[0] * extent[1] * extent[2];
}

/// Throws past a limit, naming `kernel_label`. Every value in the result fits an `unsigned`.
LaunchShape shape_of(const LaunchRequest& request, std::size_t shared_bytes,
                     const DeviceInfo& device, const KernelLimits& kernel,
                     std::string_view kernel_label);

/// Whether the grid and block are given, have threads, and stand as they are. That is nearly every
/// launch, which is then spared `shape_of`.
inline bool is_plain_shape(const LaunchRequest& request, const DeviceInfo& device,
                           const KernelLimits& kernel) noexcept {
    const auto within = [](Dim3 dim, const Extent& most) {
        const auto fits = [](std::int64_t count, std::int64_t limit) {
            return static_cast<std::uint64_t>(count) - 1 < static_cast<std::uint64_t>(limit);
        };
        return fits(dim.x(), most[0]) && fits(dim.y(), most[1]) && fits(dim.z(), most[2]);
    };
    return request.block && !request.cluster && !kernel.has_demands &&
           within(request.extent, device.max_grid) && within(*request.block, device.max_block) &&
           volume(extent_of(*request.block)) <= kernel.max_block_threads;
}

/// The launch's own or else the kernel's, or one block.
Extent cluster_of(const LaunchRequest& request, const KernelLimits& kernel);

[[noreturn, gnu::cold]] void refuse_launch(std::string_view kernel_label, const DeviceInfo& device,
                                           std::string_view problem);

/// Rounds up, and does not overflow.
template <class Integer>
constexpr Integer divide_up(Integer count, Integer step) noexcept {
    return (count / step) + (count % step == 0 ? 0 : 1);
}

}  // namespace gantry::detail
