#include "tools/workbench/run/device_regions.hpp"

#include "ptx/host/wording.hpp"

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

}  // namespace

ReadBytes reader_of(const Device& device, DeviceSpan<const char> memory) {
    return [device, memory](std::size_t at, std::span<char> bytes) {
        device.download(memory.view(at, bytes.size()), bytes);
    };
}

DeviceRegions::DeviceRegions(Device device, const Plan& plan)
    : device_{std::move(device)},
      plan_{&plan},
      places_(plan.regions.size()),
      addresses_(places_.size()) {
    for (std::size_t i = 0; i < places_.size(); ++i) {
        const Region& region = plan.regions[i];
        if (region.variable.empty()) {
            const std::size_t before = guard_bytes + region.misalignment;
            places_[i].guarded =
                device_.allocate<char>(before + region.layout.bytes() + guard_bytes);
            places_[i].data = places_[i].guarded.view(before, region.layout.bytes());
        }
        points_to_variable_ |= std::ranges::any_of(region.start.links, [&](const Link& link) {
            return link.region != Link::nowhere && !plan.regions[link.region].variable.empty();
        });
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
    }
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
    stream.fill(place.guarded, guard_byte(region));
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
    std::string now;
    std::string start;
    for (std::size_t at = 0; at < place.data->size() && now == start; at += piece_bytes) {
        now.resize(std::min(piece_bytes, place.data->size() - at));
        start.resize(now.size());
        reader_of(device_, *place.data)(at, now);
        if (place.pristine) {
            reader_of(device_, *place.pristine)(at, start);
        }
    }
    return now != start;
}

void DeviceRegions::note_changes() {
    for (std::size_t i = 0; i < places_.size(); ++i) {
        places_[i].has_changed = plan_->regions[i].use != Use::read && differs_from_start(i);
    }
}

void DeviceRegions::restore() {
    for (std::size_t i = 0; i < places_.size(); ++i) {
        if (places_[i].has_changed) {
            restore_one(i);
        }
    }
}

std::vector<std::string> DeviceRegions::overruns() const {
    std::vector<std::string> lines;
    std::string zone(guard_bytes, '\0');
    for (std::size_t i = 0; i < places_.size(); ++i) {
        const Region& region = plan_->regions[i];
        const Buffer<char>& guarded = places_[i].guarded;
        for (const bool is_end : {false, true}) {
            if (!region.variable.empty()) {
                break;
            }
            reader_of(device_, guarded)(is_end ? guarded.size() - guard_bytes : region.misalignment,
                                        zone);
            if (!is_end) {
                std::ranges::reverse(zone);
            }
            const std::size_t nearest = zone.find_first_not_of(guard_byte(i));
            if (nearest != std::string::npos) {
                const std::size_t step = region.layout.element.size();
                const auto index = [&](std::size_t distance) {
                    return is_end ? static_cast<std::int64_t>(region.layout.count() +
                                                              (distance / step))
                                  : -1 - static_cast<std::int64_t>(distance / step);
                };
                const std::int64_t near = index(nearest);
                const std::int64_t far = index(zone.find_last_not_of(guard_byte(i)));
                lines.push_back(
                    fmt::format("the kernel wrote {} of {}, which is {}: at index {}{}",
                                is_end ? "past the end" : "before the start",
                                detail::printable(region.name), region.layout.text(), near,
                                far == near ? "" : fmt::format(", and as far as {}", far)));
            }
        }
    }
    return lines;
}

}  // namespace gantry::workbench
