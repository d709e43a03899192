// Both types are flattened to their numbers and pointers, so it does not matter how each nests
// them. These leaves must agree in offset and type wherever both sides know what is there. Then the
// names of members are checked, since two of one type may have changed places.

#include "ptx/types/compare.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/enums.hpp"
#include "ptx/types/leaves.hpp"
#include "ptx/types/struct_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <utility>

// NOLINTBEGIN(misc-no-recursion): every reader bounds the depth of its types
namespace gantry::detail {
namespace {

/// Names are compared without the marks of a private member: `m_rows` and `rows_` are `rows`.
std::string plain_path(std::string_view path) {
    std::string plain;
    for (bool is_start = true; !path.empty(); path.remove_prefix(1)) {
        path.remove_prefix(is_start && path.starts_with("m_") ? 1 : 0);
        if (path.front() != '_') {
            plain += path.front();
        }
        is_start = path.front() == '.';
    }
    return plain;
}

/// The same for `numRows` and `num_rows`. A single letter keeps its case, as `n` and `N` differ.
std::string caseless_path(std::string_view path) {
    const std::string plain = plain_path(path);
    return plain.size() - (plain.rfind('.') + 1) > 1 ? lower_case(plain) : plain;
}

using Spelling = std::string (*)(std::string_view path);

std::string_view last_name(std::string_view path) {
    return path.substr(path.rfind('.') + 1);
}

/// Where each name is, or `SIZE_MAX` if it is in several places.
using Places = std::map<std::string, std::size_t>;

Places places_of(const std::vector<Leaf>& leaves, const auto& name_of) {
    Places places;
    for (const Leaf& leaf : leaves) {
        const auto [place, is_new] = places.emplace(name_of(leaf.path), leaf.offset);
        place->second = is_new ? place->second : SIZE_MAX;
    }
    return places;
}

/// Where the other side has this name, if that is one other place.
std::optional<std::size_t> place_elsewhere(const Places& other, const std::string& name,
                                           std::size_t offset) {
    const auto found = other.find(name);
    const bool has_moved = !name.empty() && !name.starts_with('[') && found != other.end() &&
                           found->second != SIZE_MAX && found->second != offset;
    return has_moved ? std::optional{found->second} : std::nullopt;
}

/// Two members of one type that have changed places show only in their names. The two lists agree
/// in offsets and types. Where the sides nest their members differently, a name such as `x` may be
/// in both by chance, so then two must have moved.
std::optional<std::string> moved_name(const std::vector<Leaf>& host,
                                      const std::vector<Leaf>& device, Spelling spelled) {
    const auto name_in = [&](std::string_view path) { return spelled(last_name(path)); };
    const Places their_paths = places_of(device, spelled);
    const Places their_names = places_of(device, name_in);
    const Places our_names = places_of(host, name_in);
    for (std::size_t i = 0; i < host.size(); ++i) {
        const Leaf& leaf = host[i];
        auto place = place_elsewhere(their_paths, spelled(leaf.path), leaf.offset);
        if (!place && place_elsewhere(our_names, name_in(device[i].path), leaf.offset)) {
            place = place_elsewhere(their_names, name_in(leaf.path), leaf.offset);
        }
        if (place) {
            return fmt::format("has {} at byte {}, and the kernel's has it at byte {}",
                               printable(leaf.path), leaf.offset, *place);
        }
    }
    return std::nullopt;
}

/// Padding that was written out: `_pad0`, `reserved[3]`, or a byte whose name cannot be read.
bool is_filler(const Leaf& leaf) {
    constexpr std::array<std::string_view, 4> words{"pad", "padding", "reserved", "unused"};
    const std::string name = plain_path(last_name(leaf.path));
    const std::string word = name.substr(0, name.find_first_of("0123456789["));
    return leaf.path.empty() ? leaf.size == 1 : std::ranges::count(words, word) != 0;
}

/// The leaves of `side` that are known, and that lie where `other` is known too.
std::vector<Leaf> comparable_leaves(const std::vector<Leaf>& side, const std::vector<Leaf>& other) {
    std::vector<Leaf> kept;
    auto next = other.begin();
    for (const Leaf& leaf : side) {
        while (next != other.end() &&
               (next->type != nullptr || next->offset + next->size <= leaf.offset)) {
            ++next;
        }
        const bool is_hidden = next != other.end() && next->offset < leaf.offset + leaf.size;
        if (leaf.type != nullptr && !is_hidden) {
            kept.push_back(leaf);
        }
    }
    return kept;
}

std::string bit_range_text(const Leaf& range) {
    const std::string name = range.path.empty() ? "" : " (" + printable(range.path) + ")";
    return fmt::format("{}{} in bits {} to {}",
                       is_floating(*range.type) ? with_article(*range.type) : "a bit-field", name,
                       range.offset, range.offset + range.size - 1);
}

/// The host's bit-fields have no names. One side may have a single field where the other has
/// several, but no field may straddle the end of another, or lie in a floating-point number.
std::optional<std::string> bit_field_difference(const Type& host, const Type& device) {
    const std::vector<Leaf> ours = bit_ranges_of(host);
    const std::vector<Leaf> theirs = bit_ranges_of(device);
    const auto end_of = [](const Leaf& range) { return range.offset + range.size; };
    const auto holds = [&](const Leaf& outer, const Leaf& inner) {
        return outer.offset <= inner.offset && end_of(inner) <= end_of(outer);
    };
    for (auto our = ours.begin(), their = theirs.begin();
         our != ours.end() && their != theirs.end();
         ++(end_of(*our) < end_of(*their) ? our : their)) {
        const bool overlap = our->offset < end_of(*their) && their->offset < end_of(*our);
        const bool agree = is_floating(*our->type) == is_floating(*their->type) &&
                           (is_floating(*our->type) || holds(*our, *their) || holds(*their, *our));
        if (overlap && !agree && (their->path.empty() || !is_filler(*their))) {
            return fmt::format("has {}, where the kernel's has {}", bit_range_text(*our),
                               bit_range_text(*their));
        }
    }
    return std::nullopt;
}

bool same_number(const Type& host, const Type& device) {
    const bool signs_agree =
        host.sign == device.sign || device.sign == Sign::untold || host.is_byte || device.is_byte;
    return host.kind == device.kind && host.size == device.size && signs_agree &&
           !names_differ(host, device) && !enum_difference(host, device);
}

/// Of the pointees that have been compared, since many pointers may lead to one pair.
using Verdicts = std::map<std::pair<const Type*, const Type*>, std::optional<std::string>>;

std::optional<std::string> compare_elements(const Type& host, const Type& device, Verdicts& known);

const std::optional<std::string>& compare_pointees(const Type& host, const Type& device,
                                                   Verdicts& known) {
    const auto [verdict, is_new] = known.try_emplace({host.element.get(), device.element.get()});
    if (is_new) {
        verdict->second = compare_elements(*host.element, *device.element, known);
    }
    return verdict->second;
}

bool same_scalar(const Type& host, const Type& device, Verdicts& known) {
    if (device.kind == Kind::pointer) {
        return host.is_address ||
               (host.kind == Kind::pointer && !compare_pointees(host, device, known));
    }
    return is_number(host) && same_number(host, device);
}

/// Leaves out the fillers that lie where `other` has no member.
void drop_fillers(std::vector<Leaf>& side, const std::vector<Leaf>& other) {
    std::erase_if(side, [&](const Leaf& leaf) {
        const auto next =
            std::ranges::lower_bound(other, leaf.offset + leaf.size, {}, &Leaf::offset);
        const bool is_alone =
            next == other.begin() || (next - 1)->offset + (next - 1)->size <= leaf.offset;
        return is_alone && is_filler(leaf);
    });
}

std::vector<Leaf> leaves_with(const Type& type, const std::vector<Leaf>& unknown) {
    std::vector<Leaf> leaves = leaves_of(type);
    leaves.insert(leaves.end(), unknown.begin(), unknown.end());
    std::ranges::sort(leaves, {}, &Leaf::offset);
    return leaves;
}

/// Empty unless both are pointers, and what they lead to differs in more than its name.
std::string difference_behind(const Type* our, const Type* their, Verdicts& known) {
    std::string text;
    for (; text.empty() && our->kind == Kind::pointer && their->kind == Kind::pointer;
         our = our->element.get(), their = their->element.get()) {
        text = compare_pointees(*our, *their, known).value_or("");
    }
    return text;
}

/// Either may be null, where its side has no more.
std::string leaf_difference(const Leaf* our, const Leaf* their, Verdicts& known) {
    const std::size_t at = std::min(our == nullptr ? SIZE_MAX : our->offset,
                                    their == nullptr ? SIZE_MAX : their->offset);
    const bool is_ours = our != nullptr && our->offset == at;
    const bool is_theirs = their != nullptr && their->offset == at;
    if (is_ours && our->type->kind == Kind::long_double) {
        return fmt::format("has {} at byte {}, which device code reads as a double",
                           leaf_text(*our), at);
    }
    if (is_ours && is_theirs && same_name(*our->type, *their->type)) {
        if (const auto difference = enum_difference(*our->type, *their->type)) {
            return fmt::format("has {} at byte {}, which {}", leaf_text(*our), at, *difference);
        }
    }
    const std::string behind =
        is_ours && is_theirs ? difference_behind(our->type, their->type, known) : "";
    if (!behind.empty()) {
        return fmt::format("has {} at byte {}, and what that points to {}", leaf_text(*our), at,
                           behind);
    }
    return fmt::format("has {} at byte {}, where the kernel's has {}",
                       is_ours ? leaf_text(*our) : "no member", at,
                       is_theirs ? leaf_text(*their) : "none");
}

/// An array or a vector has no meaning beyond its elements, so its name does not matter.
bool is_structural(const Type& type) {
    return type.kind == Kind::array || type.is_standard;
}

/// Rows of 3 for rows of 4. One row may well be several of the other side's.
bool have_other_rows(const Type& host, const Type& device) {
    return host.kind == Kind::array && device.kind == Kind::array && host.size != 0 &&
           device.size != 0 && host.size % device.size != 0 && device.size % host.size != 0;
}

bool matches_any(const Type& element) {
    return is_opaque(element) || element.kind == Kind::nothing;
}

std::size_t pointee_alignment(const Type& host, const Type* device) {
    const Type* element = device == nullptr ? nullptr : device->element.get();
    if (element != nullptr && (element->alignment != 0 || element->kind == Kind::nothing)) {
        return std::max<std::size_t>(element->alignment, 1);
    }
    return host.element ? std::max<std::size_t>(host.element->alignment, 1) : 1;
}

bool is_data_pointer(const Type& host, const Type* device) {
    const auto is_to_function = [](const Type* type) {
        return type != nullptr && type->element && type->element->kind == Kind::function;
    };
    const bool is_read_as_one = device != nullptr && device->kind == Kind::pointer;
    return (host.kind == Kind::pointer || is_read_as_one) && !is_to_function(&host) &&
           !is_to_function(device);
}

/// Such as a `cudaStream_t`: neither side can look at what it points to.
bool is_handle(const Type& host, const Type* device) {
    const auto is_to_undefined = [](const Type& type) {
        return type.element && type.element->size == 0 && !type.element->tag.empty();
    };
    return is_to_undefined(host) && (device == nullptr || is_to_undefined(*device));
}

std::optional<std::string> compare_leaves(const Type& host, const Type& device, Verdicts& known);

std::optional<std::string> compare_layouts(const Type& host, const Type& device, Verdicts& known) {
    if (host.size == 0 || device.size == 0) {
        return std::nullopt;
    }
    if (host.size != device.size) {
        return fmt::format("has {}, and the kernel's has {}", counted(host.size, "byte"),
                           device.size);
    }
    return compare_leaves(host, device, known);
}

std::optional<std::string> compare_leaves(const Type& host, const Type& device, Verdicts& known) {
    if (host.is_sized_only) {
        return std::nullopt;
    }
    const auto [misnamed, settled] = compare_struct_names(host, device);
    if (misnamed || (host.kind == Kind::record && !host.has_members)) {
        return misnamed;
    }
    const std::vector<Leaf> all_host = leaves_with(host, settled);
    const std::vector<Leaf> all_device = leaves_with(device, settled);
    std::vector<Leaf> ours = comparable_leaves(all_host, all_device);
    std::vector<Leaf> theirs = comparable_leaves(all_device, all_host);
    drop_fillers(ours, theirs);
    drop_fillers(theirs, ours);
    // The elements of an array of enums would each compare their enumerators.
    std::pair<const Type*, const Type*> agreed;
    const auto [our, their] =
        std::ranges::mismatch(ours, theirs, [&](const Leaf& a, const Leaf& b) {
            const std::pair types{a.type, b.type};
            return a.offset == b.offset &&
                   (std::exchange(agreed, types) == types || same_scalar(*a.type, *b.type, known));
        });
    if (our == ours.end() && their == theirs.end()) {
        for (const Spelling spelled : {plain_path, caseless_path}) {
            if (auto moved = moved_name(ours, theirs, spelled)) {
                return moved;
            }
        }
        return bit_field_difference(host, device);
    }
    return leaf_difference(our == ours.end() ? nullptr : &*our,
                           their == theirs.end() ? nullptr : &*their, known);
}

std::optional<std::string> compare_elements(const Type& host, const Type& device, Verdicts& known) {
    if (matches_any(host) || matches_any(device)) {
        return std::nullopt;
    }
    if (host.kind == Kind::long_double) {
        return "is not one that device code has";
    }
    if (same_scalar(host, device, known) ||
        (host.kind == Kind::function && device.kind == host.kind)) {
        return std::nullopt;
    }
    if (are_other_instances(host, device) || have_other_rows(host, device)) {
        return "";
    }
    if (same_name(host, device)) {
        const auto difference = enum_difference(host, device);
        return difference ? difference : compare_layouts(host, device, known);
    }
    if (is_structural(host) && is_structural(device) && !compare_layouts(host, device, known)) {
        return std::nullopt;
    }
    if (host.kind == Kind::array) {
        return compare_elements(*host.element, device, known);
    }
    return device.kind == Kind::array ? compare_elements(host, *device.element, known) : "";
}

}  // namespace

std::optional<std::string> layout_difference(const Type& host, const Type& device) {
    Verdicts known;
    return compare_layouts(host, device, known);
}

std::optional<std::string> member_difference(const Type& host, const Type& device) {
    Verdicts known;
    return compare_leaves(host, device, known);
}

std::optional<std::string> element_difference(const Type& host, const Type& device) {
    Verdicts known;
    return compare_elements(host, device, known);
}

std::optional<std::string> object_difference(const Type& host, const Type& device) {
    if (is_blob(host)) {
        return std::nullopt;
    }
    // CUDA's halves are structs around their bits, and so are those of other libraries.
    const bool holds_bits = host.members.size() == 1 && is_integer(*host.members.front().type);
    return is_floating(device) && holds_bits ? compare_struct_names(host, device).difference
                                             : member_difference(host, device);
}

bool is_blob(const Type& host) {
    if (host.members.size() == 1) {
        return host.members.front().type->size == host.size && is_blob(*host.members.front().type);
    }
    return host.kind == Kind::array && host.element->size == 1 && is_integer(*host.element);
}

std::vector<PointerMember> pointers_in(const Type& host, const Type& device) {
    const std::vector<Leaf> theirs = leaves_of(device);
    std::vector<PointerMember> pointers;
    for (const Leaf& leaf : leaves_of(host)) {
        const auto found = std::ranges::lower_bound(theirs, leaf.offset, {}, &Leaf::offset);
        const Type* read_as =
            found != theirs.end() && found->offset == leaf.offset ? found->type : nullptr;
        const bool is_member = leaf.type != &host;
        if (leaf.type != nullptr && leaf.size == 8 && is_data_pointer(*leaf.type, read_as) &&
            !(is_member && is_handle(*leaf.type, read_as))) {
            pointers.push_back({leaf.offset, pointee_alignment(*leaf.type, read_as), leaf.path});
        }
    }
    // The layout of a tensor map is the driver's own, but it starts with its tensor's address.
    for (const Leaf& part : named_parts_of(host)) {
        if (part.type->is_tensor_map) {
            const bool needs_name = part.path.empty() && part.type != &host;
            pointers.push_back({part.offset, 1,
                                needs_name ? fmt::format("byte {}", part.offset) : part.path,
                                true});
        }
    }
    return pointers;
}

}  // namespace gantry::detail
// NOLINTEND(misc-no-recursion)
