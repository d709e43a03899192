#include "tools/workbench/run/device_regions.hpp"

#include "ptx/os/process.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/plan/build.hpp"

#include <gantry/error.hpp>

#include <fmt/core.h>

#include <set>

namespace gantry::workbench {
namespace {

/// As a float of any size it is small and negative, so that adding to it or scaling it shows. A
/// copy from one buffer's guard to another's shows too.
char guard_byte(std::size_t region) {
    return static_cast<char>(0xa5 + (region % 23));
}

bool is_all_zeros(const Contents& contents) {
    return contents.fill == Fill::zeros && contents.links.empty();
}

/// Empty if the zone is untouched.
std::string overrun_in(std::string zone, bool is_end, char guard, const Region& region) {
    if (!is_end) {
        std::ranges::reverse(zone);
    }
    const std::size_t nearest = zone.find_first_not_of(guard);
    if (nearest == std::string::npos) {
        return {};
    }
    const auto index = [&](std::size_t distance) {
        const auto steps = static_cast<std::int64_t>(distance / region.layout.element.bytes());
        return is_end ? static_cast<std::int64_t>(region.layout.count()) + steps : -1 - steps;
    };
    const std::int64_t near = index(nearest);
    const std::int64_t far = index(zone.find_last_not_of(guard));
    return fmt::format("the kernel wrote {} of {}, which is {}: at index {}{}",
                       is_end ? "past the end" : "before the start", detail::printable(region.name),
                       region.layout.text(), near,
                       far == near ? "" : fmt::format(", and as far as {}", far));
}

}  // namespace

bool is_under_compute_sanitizer() {
    // It sets one of these for the program that it starts, by its version.
    return detail::environment("NV_SANITIZER_INJECTION_PORT_BASE") ||
           detail::environment("NV_SANITIZER_INJECTION_PORT_RANGE_BEGIN");
}

DeviceRegions::DeviceRegions(Device device, const Plan& plan, DeviceComparison& comparison)
    : device_{std::move(device)},
      plan_{&plan},
      comparison_{&comparison},
      places_(plan.regions.size()),
      addresses_(places_.size()),
      textures_{device_, plan} {
    for (const std::vector<std::size_t>& row : rows_of(plan)) {
        if (plan.regions[row.front()].variable.empty()) {
            allocate(row);
        }
    }
    for (const Region& region : plan.regions) {
        points_to_variable_ |= std::ranges::any_of(region.start.links, [&](const Link& link) {
            return link.region != Link::nowhere && !plan.regions[link.region].variable.empty();
        });
    }
}

void DeviceRegions::allocate(const std::vector<std::size_t>& row) {
    // A capture may have a great many small buffers. A texture must start at a multiple of 512.
    const std::size_t usual_bytes = places_.size() <= 1000 ? std::size_t{1} << 16U : 512;
    const std::size_t guard_bytes = is_under_compute_sanitizer() ? 0 : usual_bytes;
    const std::size_t start = guard_bytes + plan_->regions[row.front()].misalignment;
    std::size_t end = start;
    for (const std::size_t region : row) {
        end += plan_->regions[region].layout.bytes();
    }
    Buffer<char>& memory = allocations_.emplace_back(device_.allocate<char>(end + guard_bytes));
    places_[row.front()].guard_before = memory.view(0, start);
    places_[row.back()].guard_after = memory.view(end, guard_bytes);
    std::size_t at = start;
    for (const std::size_t region : row) {
        at += places_[region]
                  .data.emplace(memory.view(at, plan_->regions[region].layout.bytes()))
                  .size();
    }
}

void DeviceRegions::reset(const Module& module, const Image& image) {
    std::set<std::string_view> variables;
    for (const Variable& variable : image.variables()) {
        variables.insert(variable.name());
    }
    for (std::size_t i = 0; i < places_.size(); ++i) {
        const Region& region = plan_->regions[i];
        std::optional<DeviceSpan<char>>& data = places_[i].data;
        if (variables.contains(region.variable)) {
            const auto bytes = module.symbol<std::byte>(region.variable)
                                   .view(region.offset, region.layout.bytes());
            data.emplace(reinterpret_cast<char*>(bytes.data()), bytes.size());
        } else if (!region.variable.empty()) {
            data.reset();
        }
        addresses_[i] = data ? reinterpret_cast<std::uint64_t>(data->data()) : 0;
    }
    const bool is_kept = std::exchange(is_loaded_, false) && !points_to_variable_;
    for (std::size_t i = 0; i < places_.size(); ++i) {
        if (!is_kept || !plan_->regions[i].variable.empty()) {
            load(i);
        } else if (plan_->regions[i].use != Use::read) {
            restore_one(i);
        }
        textures_.load(i, places_[i].data.value_or(DeviceSpan<char>{}));
    }
    textures_.make(addresses_);
    is_loaded_ = true;
}

void DeviceRegions::load(std::size_t region) {
    const Region& planned = plan_->regions[region];
    Place& place = places_[region];
    if (!place.data) {
        return;
    }
    const DeviceSpan<char> data = *place.data;
    const Stream stream = device_.default_stream();
    stream.fill(place.guard_before, guard_byte(region));
    stream.fill(place.guard_after, guard_byte(region));
    if (is_all_zeros(planned.start)) {
        stream.fill(data, '\0');
        return;
    }
    std::string linked;
    produce(planned.start, planned.layout, [&](std::size_t at, std::string_view piece) {
        if (!planned.start.links.empty()) {
            apply_links(planned.start.links, addresses_, at, linked.assign(piece));
            piece = linked;
        }
        device_.upload(std::span{piece}, data.view(at, piece.size()));
    });
    if (planned.use == Use::read) {
        return;
    }
    try {
        if (!place.pristine) {
            place.pristine = device_.allocate<char>(data.size());
        }
        stream.copy(data, *place.pristine);
    } catch (const Error& error) {
        // It is then read again each time.
        if (error.code() != ErrorCode::out_of_memory) {
            throw;
        }
    }
}

void DeviceRegions::restore_one(std::size_t region) {
    const Place& place = places_[region];
    if (place.data && place.pristine) {
        device_.default_stream().copy(*place.pristine, *place.data);
    } else if (place.data && is_all_zeros(plan_->regions[region].start)) {
        device_.default_stream().fill(*place.data, '\0');
    } else {
        load(region);
    }
}

bool DeviceRegions::differs_from_start(std::size_t region) const {
    const Place& place = places_[region];
    if (!place.data || (!place.pristine && !is_all_zeros(plan_->regions[region].start))) {
        return place.data.has_value();
    }
    return comparison_->differs(*place.data, place.pristine);
}

void DeviceRegions::note_changes() {
    for (std::size_t i = 0; i < places_.size(); ++i) {
        textures_.fetch(i, places_[i].data.value_or(DeviceSpan<char>{}));
        places_[i].has_changed = plan_->regions[i].use != Use::read && differs_from_start(i);
    }
}

void DeviceRegions::restore() {
    for (std::size_t i = 0; i < places_.size(); ++i) {
        if (places_[i].has_changed) {
            restore_one(i);
            textures_.load(i, places_[i].data.value_or(DeviceSpan<char>{}));
        }
    }
}

std::vector<std::byte> DeviceRegions::block_of(const Signature& signature) const {
    std::vector<std::byte> block = block_for(*plan_, signature, addresses_);
    textures_.put_handles(signature, block);
    return block;
}

std::vector<std::string> DeviceRegions::overruns() const {
    std::vector<std::string> lines;
    for (std::size_t i = 0; i < places_.size(); ++i) {
        for (const bool is_end : {false, true}) {
            const std::vector<char> zone =
                device_.download(is_end ? places_[i].guard_after : places_[i].guard_before);
            if (std::string line = overrun_in({zone.begin(), zone.end()}, is_end, guard_byte(i),
                                              plan_->regions[i]);
                !line.empty()) {
                lines.push_back(std::move(line));
            }
        }
    }
    return lines;
}

}  // namespace gantry::workbench
