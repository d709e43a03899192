#include "launcher/replay/reachable.hpp"

#include "launcher/memory/addresses.hpp"
#include "launcher/memory/memory.hpp"
#include "launcher/memory/texture.hpp"
#include "ptx/check/check.hpp"
#include "ptx/image/param_offsets.hpp"
#include "ptx/signature/type_code.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/types/leaves.hpp"

#include <algorithm>
#include <array>

namespace gantry::detail {
namespace {

struct AddressRange {
    std::uint64_t start{0};
    std::size_t size{0};
};

std::optional<AddressRange> allocation_around(std::uint64_t address) {
    if (const auto own = Memory::at(address)) {
        return AddressRange{device_address(own->data()), own->bytes()};
    }
    if (residence_of(address) == Residence::unknown) {
        return std::nullopt;
    }
    AddressRange range;
    std::array attributes{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void*, 2> values{&range.start, &range.size};
    driver().pointer_attributes(attributes.size(), attributes.data(), values.data(), address);
    // A range of virtual memory need not all be mapped.
    const auto can_read = [](std::uint64_t place) {
        char byte = 0;
        return driver().copy_to_host.attempt(&byte, place, 1) == CUDA_SUCCESS;
    };
    const bool is_whole = address - range.start < range.size && can_read(range.start) &&
                          can_read(range.start + range.size - 1);
    return is_whole ? std::optional{range} : std::nullopt;
}

/// A part of an array's elements, as they would lie with no gaps. It copies the rows that have
/// them.
void read_rows(CUarray array, const Box& all, std::size_t offset, std::span<char> bytes) {
    const std::size_t row_bytes = all.row_bytes();
    const std::size_t height = all.extent[1];
    std::string rows;
    while (!bytes.empty()) {
        const std::size_t row = offset / row_bytes;
        const std::size_t skipped = offset % row_bytes;
        CUDA_MEMCPY3D copy{};
        copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.srcArray = array;
        copy.srcY = row % height;
        copy.srcZ = row / height;
        copy.WidthInBytes = copy.dstPitch = row_bytes;
        copy.Height = copy.dstHeight =
            std::min(height - copy.srcY, divide_up(skipped + bytes.size(), row_bytes));
        copy.Depth = 1;
        rows.resize(copy.Height * row_bytes);
        copy.dstMemoryType = CU_MEMORYTYPE_HOST;
        copy.dstHost = rows.data();
        driver().copy_box(&copy, nullptr);
        driver().stream_synchronize(nullptr);
        const std::size_t done = rows.copy(bytes.data(), bytes.size(), skipped);
        offset += done;
        bytes = bytes.subspan(done);
    }
}

void sort_links(std::vector<Link>& links) {
    std::ranges::sort(links, {}, &Link::at);
    links.erase(std::ranges::unique(links, {}, &Link::at).begin(), links.end());
}

void note_once(std::vector<std::string>& notes, const std::function<std::string()>& text) {
    constexpr std::size_t most = 100;
    if (notes.size() < most) {
        if (std::string note = text(); std::ranges::count(notes, note) == 0) {
            notes.push_back(std::move(note));
        }
    }
}

}  // namespace

std::vector<Reachable::Spot> Reachable::spots_in(const Type& type, std::size_t size) {
    const bool is_told = type.size == size || type.kind == Kind::pointer;
    std::vector<Spot> spots;
    for (const Leaf& leaf : is_told ? leaves_of(type) : std::vector<Leaf>{{0, size, nullptr, {}}}) {
        if (leaf.type != nullptr && leaf.type->kind == Kind::pointer) {
            spots.push_back({leaf.offset, leaf.type, leaf.path});
        } else if (leaf.type == nullptr || (is_integer(*leaf.type) && leaf.size == 8)) {
            for (std::size_t at = (leaf.offset + 7) / 8 * 8; at + 8 <= leaf.offset + leaf.size;
                 at += 8) {
                spots.push_back({at, nullptr, leaf.path});
            }
        }
    }
    return spots;
}

std::size_t Reachable::add_region(CapturedRegion region, std::uint64_t address, std::size_t size) {
    if (areas_.size() == max_captured_regions) {
        fail(ErrorCode::bad_request, "it reaches more than {} allocations", max_captured_regions);
    }
    region.misalignment = address % allocation_alignment;
    region.before.blob.size = size;
    launch_->regions.push_back(std::move(region));
    areas_.push_back({address});
    return by_address_[address] = areas_.size() - 1;
}

std::optional<std::size_t> Reachable::known_region(std::uint64_t address) const {
    const auto after = by_address_.upper_bound(address);
    if (after == by_address_.begin()) {
        return std::nullopt;
    }
    const auto [start, region] = *std::prev(after);
    return address - start < launch_->regions[region].before.blob.size ? std::optional{region}
                                                                       : std::nullopt;
}

std::optional<std::size_t> Reachable::region_at(std::uint64_t address, const Name& name) {
    if (const auto known = known_region(address); known || is_complete_) {
        return known;
    }
    const auto range = allocation_around(address);
    return range ? std::optional{add_region({name()}, range->start, range->size)} : std::nullopt;
}

// Allocations lie end to end, and `row_end` may be the end of one or the start of the next. Both
// hold if they stay that way.
std::optional<std::size_t> Reachable::region_or_its_neighbour(std::optional<std::size_t> starting,
                                                              std::uint64_t address,
                                                              const Name& name) {
    const std::optional<std::size_t> ending =
        region_at(address - 1, [&] { return "what ends at " + name(); });
    if (!starting || !ending) {
        return starting ? starting : ending;
    }
    std::vector<CapturedRegion>& regions = launch_->regions;
    if (regions[*starting].is_variable || regions[*ending].is_variable) {
        return ending;
    }
    regions[*starting].follows = ending;
    return starting;
}

void Reachable::view(std::size_t region, std::size_t offset, const Type& type) {
    const Type* element = &type;
    while (element->kind == Kind::array) {
        element = element->element.get();
    }
    const std::size_t stride = element->size == 0 ? 8 : element->size;
    // What has no type is looked at in aligned words.
    const std::size_t start =
        (element->size == 0 ? 8 - (areas_[region].address % 8) : offset) % stride;
    if (!areas_[region].seen_as.emplace(element->spelling, start).second) {
        return;
    }
    const auto number = uniform_number(*element);
    const std::string code = number && offset % number->size == 0 ? code_of(*number) : "?";
    std::string& so_far = launch_->regions[region].number;
    so_far = so_far.empty() || so_far == code ? code : "?";
    if (View seen{start, stride, spots_in(*element, stride)}; !seen.spots.empty()) {
        areas_[region].views.push_back(seen);
        unscanned_.emplace_back(region, std::move(seen));
    }
}

std::optional<Link> Reachable::link_for(std::uint64_t address, const Spot& spot,
                                        const std::string& holder, const Name& name) {
    const bool may_be_address = address >> 32U != 0 && address >> 56U == 0;
    if (address == 0 || (spot.pointer == nullptr && !may_be_address)) {
        return std::nullopt;
    }
    const bool is_function =
        spot.pointer != nullptr && spot.pointer->element->kind == Kind::function;
    std::optional<std::size_t> region = is_function ? std::nullopt : region_at(address, name);
    if (spot.pointer != nullptr && is_called_an_end(spot.path.empty() ? holder : spot.path) &&
        (!region || areas_[*region].address == address)) {
        region = region_or_its_neighbour(region, address, name);
    }
    if (!region && spot.pointer == nullptr) {
        return std::nullopt;
    }
    if (++link_count_ > max_captured_links) {
        fail(ErrorCode::bad_request, "it reaches more than {} pointers", max_captured_links);
    }
    if (is_complete_) {
        return region ? std::optional{Link{0, *region, address - areas_[*region].address}}
                      : std::nullopt;
    }
    if (!region) {
        note_once(launch_->lost, [&] {
            return fmt::format("{} ({:#x}) {}", name(), address,
                               is_function ? "points to a function"
                                           : "is in no allocation that the driver can read");
        });
        return Link{};
    }

    if (spot.pointer == nullptr) {
        note_once(launch_->guessed, [&] { return holder; });
    }
    const std::size_t offset = address - areas_[*region].address;
    view(*region, offset, spot.pointer == nullptr ? *bare(Kind::unknown) : *spot.pointer->element);
    return Link{0, *region, offset};
}

void Reachable::add_variable(const std::string& name, std::uint64_t address, std::size_t size,
                             const Type& type) {
    view(add_region({name, true}, address, size), 0, type);
}

void Reachable::add_argument(LaunchArgument& argument, const Type& type) {
    if (type.tag == "CUtensorMap_st") {
        launch_->lost.push_back(argument.name + " is a tensor map, whose address is encoded");
        std::ranges::fill(argument.bytes, '\0');
        return;
    }
    for (const Spot& spot : spots_in(type, argument.bytes.size())) {
        const auto name = [&] {
            return argument.name + (spot.path.empty() ? "" : ".") + spot.path;
        };
        const auto* bytes = reinterpret_cast<const std::byte*>(&argument.bytes[spot.offset]);
        if (auto link = link_for(address_in(bytes), spot, argument.name, name)) {
            link->at = spot.offset;
            argument.links.push_back(*link);
        }
    }
}

void Reachable::add_texture(const Context& context, std::size_t param, std::size_t at,
                            bool is_surface) {
    LaunchArgument& argument = launch_->params[param];
    const std::span handle = std::as_writable_bytes(std::span{argument.bytes}).subspan(at, 8);
    const bool is_known = std::ranges::any_of(launch_->textures, [&](const CapturedTexture& one) {
        return one.param == param && one.link.at == at;
    });
    const std::uint64_t number = address_in(handle.data());
    const auto found =
        is_known || number == 0 ? std::nullopt : find_texture(context, number, is_surface);
    if (!found) {
        return;
    }
    std::string name =
        argument.bytes.size() == 8 ? argument.name : fmt::format("{}[byte {}]", argument.name, at);
    std::optional<std::size_t> region;
    if (found->is_plain && found->store.array == nullptr) {
        region = region_at(found->store.address, [&] { return name; });
    } else if (found->is_plain) {
        const auto same = std::ranges::find(areas_, found->store.array, &Area::array);
        region = static_cast<std::size_t>(same - areas_.begin());
        if (same == areas_.end()) {
            const Box rows = found->form.box();
            launch_->regions.push_back({.name = name, .before = {.blob = {.size = rows.reach()}}});
            areas_.push_back({.address = 0, .array = found->store.array, .rows = rows});
        }
    }
    const std::size_t offset = region ? found->store.address - areas_[*region].address : 0;
    if (!region ||
        found->form.box().reach() > launch_->regions[*region].before.blob.size - offset) {
        launch_->lost.push_back(fmt::format("{} is a texture or a surface {}", name,
                                            found->is_plain
                                                ? "over memory that is not one allocation"
                                                : "with mipmaps, a view or a packed format"));
        std::ranges::fill(handle, std::byte{});
        return;
    }
    const NumberFormat channel = found->form.channel();
    view(*region, offset,
         {.kind = channel.kind,
          .spelling = channel.name(),
          .size = channel.size,
          .sign = channel.sign});
    launch_->textures.push_back({param, {at, *region, offset}, found->form});
}

void Reachable::scan(std::size_t region, const View& view, std::vector<Link>& links) {
    constexpr std::size_t longest_name = 200;
    const std::string holder = launch_->regions[region].name.substr(0, longest_name);
    const std::size_t size = launch_->regions[region].before.blob.size;
    const std::size_t count = (size - std::min(size, view.start)) / view.stride;
    const std::size_t at_once = std::max<std::size_t>((std::size_t{1} << 22U) / view.stride, 1);
    std::string piece;
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t start = view.start + (i * view.stride);
        if (i % at_once == 0) {
            piece.resize(std::min(at_once, count - i) * view.stride);
            reader_of(region)(start, piece);
        }
        const auto* element = reinterpret_cast<const std::byte*>(&piece[i % at_once * view.stride]);
        for (const Spot& spot : view.spots) {
            const auto name = [&] {
                return fmt::format("{}{}{}{}", holder, count == 1 ? "" : fmt::format("[{}]", i),
                                   spot.path.empty() ? "" : ".", spot.path);
            };
            if (auto link =
                    link_for(address_in(element + spot.offset), spot, holder, std::cref(name))) {
                link->at = start + spot.offset;
                links.push_back(*link);
            }
        }
    }
}

void Reachable::follow() {
    while (!unscanned_.empty()) {
        for (const auto& [region, seen] : std::exchange(unscanned_, {})) {
            std::vector<Link> links;
            scan(region, seen, links);
            std::ranges::copy(links, std::back_inserter(launch_->regions[region].before.links));
        }
    }
    for (CapturedRegion& region : launch_->regions) {
        sort_links(region.before.links);
    }
    is_complete_ = true;
    link_count_ = 0;
}

std::vector<Link> Reachable::links_now(std::size_t region) {
    std::vector<Link> links;
    for (const View& seen : areas_[region].views) {
        scan(region, seen, links);
    }
    sort_links(links);
    return links;
}

ReadBytes Reachable::reader_of(std::size_t region) const {
    if (const Area& area = areas_[region]; area.array != nullptr) {
        return [&area](std::size_t offset, std::span<char> bytes) {
            read_rows(area.array, area.rows, offset, bytes);
        };
    }
    return [address = areas_[region].address](std::size_t offset, std::span<char> bytes) {
        driver().copy_to_host(bytes.data(), address + offset, bytes.size());
    };
}

}  // namespace gantry::detail
