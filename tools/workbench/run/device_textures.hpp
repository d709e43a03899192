#pragma once

#include "launcher/memory/texture.hpp"
#include "tools/workbench/plan/plan.hpp"

#include <gantry/device.hpp>

#include <list>
#include <map>
#include <memory>

namespace gantry::workbench {

/// The textures and surfaces of a capture. A CUDA array has a region of plain memory as its twin,
/// in which it is restored and compared.
class DeviceTextures {
public:
    /// The plan must outlive it.
    DeviceTextures(Device device, const Plan& plan);

    /// Makes the objects, for regions at these addresses.
    void make(const std::vector<std::uint64_t>& addresses);

    void put_handles(const Signature& signature, std::span<std::byte> block) const;

    /// Each queues a copy, if the region is an array's twin.
    void load(std::size_t region, DeviceSpan<const char> twin) const;
    void fetch(std::size_t region, DeviceSpan<char> twin) const;

private:
    void copy(std::size_t region, DeviceSpan<const char> twin, bool is_to_array) const;

    Device device_;
    const Plan* plan_;
    std::map<std::size_t, std::shared_ptr<const detail::ArrayState>> arrays_;
    std::list<detail::TextureState> objects_;
};

}  // namespace gantry::workbench
