#pragma once

#include "tools/workbench/plan/plan.hpp"
#include "tools/workbench/run/device_comparison.hpp"
#include "tools/workbench/run/device_textures.hpp"

#include <gantry/device.hpp>

#include <optional>
#include <string>
#include <vector>

namespace gantry::workbench {

bool is_under_compute_sanitizer();

/// A plan's regions on a GPU. Each buffer lies between two guard zones, but for compute-sanitizer,
/// which would take them for part of it. All work is on the default stream.
class DeviceRegions {
public:
    /// The plan and the comparison must outlive it.
    DeviceRegions(Device device, const Plan& plan, DeviceComparison& comparison);

    /// Takes its variables from this module, and gives every region its starting contents.
    void reset(const Module& module, const Image& image);

    /// After a kernel that may have written anywhere, so that `reset` trusts nothing.
    void spoil() noexcept { is_loaded_ = false; }

    /// Finds the regions that are no longer as they started, for the next two.
    void note_changes();
    [[nodiscard]] bool has_changed(std::size_t region) const { return places_[region].has_changed; }

    /// Queues the copies that undo a run.
    void restore();

    /// The parameter block, with the addresses and the textures since the last `reset`.
    [[nodiscard]] std::vector<std::byte> block_of(const Signature& signature) const;

    /// A line for each guard zone that was written to.
    [[nodiscard]] std::vector<std::string> overruns() const;

    /// Nothing for a variable that the module lacks.
    [[nodiscard]] std::optional<DeviceSpan<char>> memory(std::size_t region) const {
        return places_[region].data;
    }
    [[nodiscard]] const std::vector<std::uint64_t>& addresses() const noexcept {
        return addresses_;
    }

private:
    struct Place {
        DeviceSpan<char> guard_before{};
        DeviceSpan<char> guard_after{};
        std::optional<DeviceSpan<char>> data{};
        std::optional<Buffer<char>> pristine{};
        bool has_changed{false};
    };

    /// For buffers that lie end to end, of which there is nearly always one.
    void allocate(const std::vector<std::size_t>& row);

    void load(std::size_t region);
    void restore_one(std::size_t region);
    [[nodiscard]] bool differs_from_start(std::size_t region) const;

    Device device_;
    const Plan* plan_;
    DeviceComparison* comparison_;
    std::vector<Buffer<char>> allocations_;
    std::vector<Place> places_;
    std::vector<std::uint64_t> addresses_;
    DeviceTextures textures_;
    bool is_loaded_{false};
    bool points_to_variable_{false};
};

}  // namespace gantry::workbench
