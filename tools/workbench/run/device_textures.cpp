#include "tools/workbench/run/device_textures.hpp"

#include "launcher/memory/copies.hpp"
#include "ptx/os/access.hpp"

#include <cstring>

namespace gantry::workbench {

using detail::Access;

DeviceTextures::DeviceTextures(Device device, const Plan& plan)
    : device_{std::move(device)}, plan_{&plan} {
    for (const auto& [param, link, form] : plan.textures) {
        if (form.over == detail::TextureForm::Over::array && !arrays_.contains(link.region)) {
            arrays_[link.region] =
                std::make_shared<const detail::ArrayState>(Access::state(device_)->context, form);
        }
    }
}

void DeviceTextures::make(const std::vector<std::uint64_t>& addresses) {
    objects_.clear();
    for (const auto& [param, link, form] : plan_->textures) {
        const auto array = arrays_.find(link.region);
        objects_.emplace_back(
            Access::state(device_)->context, form,
            detail::TextureStore{addresses[link.region] + link.offset,
                                 array == arrays_.end() ? nullptr : array->second->handle()},
            nullptr);
    }
}

void DeviceTextures::put_handles(const Signature& signature, std::span<std::byte> block) const {
    auto object = objects_.begin();
    for (const auto& [param, link, form] : plan_->textures) {
        const std::uint64_t handle = (object++)->handle();
        std::memcpy(&block[signature.params()[param].offset() + link.at], &handle, sizeof handle);
    }
}

void DeviceTextures::copy(std::size_t region, DeviceSpan<const char> twin, bool is_to_array) const {
    if (const auto found = arrays_.find(region); found != arrays_.end()) {
        const detail::Box array = found->second->box();
        const detail::Box plain = device_box_like(array, twin);
        copy_on(Access::state(device_)->default_stream, is_to_array ? plain : array,
                is_to_array ? array : plain);
    }
}

void DeviceTextures::load(std::size_t region, DeviceSpan<const char> twin) const {
    copy(region, twin, true);
}

void DeviceTextures::fetch(std::size_t region, DeviceSpan<char> twin) const {
    copy(region, twin, false);
}

}  // namespace gantry::workbench
