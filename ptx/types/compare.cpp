#include "ptx/types/compare.hpp"

#include "ptx/host/wording.hpp"
#include "ptx/types/leaves.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

// NOLINTBEGIN(misc-no-recursion): every reader bounds the depth of its types
namespace gantry::detail {
namespace {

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

bool same_number(const Type& host, const Type& device) noexcept {
    const bool signs_agree =
        host.sign == device.sign || device.sign == Sign::untold || host.is_byte || device.is_byte;
    const bool tags_agree = host.tag.empty() || device.tag.empty() || host.tag == device.tag;
    return host.kind == device.kind && host.size == device.size && signs_agree && tags_agree;
}

bool same_scalar(const Type& host, const Type& device) {
    if (device.kind == Kind::pointer) {
        return host.is_address ||
               (host.kind == Kind::pointer && !element_difference(*host.element, *device.element));
    }
    return is_number(host) && same_number(host, device);
}

std::string leaf_text(const Leaf& leaf) {
    return with_article(*leaf.type) + (leaf.path.empty() ? "" : " (" + printable(leaf.path) + ")");
}

/// Two members of one type that have changed places show only in their names.
std::optional<std::string> moved_name(const std::vector<Leaf>& host,
                                      const std::vector<Leaf>& device) {
    std::map<std::string_view, std::size_t> offsets;
    for (const Leaf& leaf : device) {
        offsets.emplace(leaf.path, leaf.offset);
    }
    for (std::size_t i = 0; i < host.size(); ++i) {
        const Leaf& leaf = host[i];
        const auto found = offsets.find(leaf.path);
        const bool has_name = !leaf.path.empty() && !leaf.path.starts_with('[');
        if (has_name && leaf.path != device[i].path && found != offsets.end()) {
            return fmt::format("has {} at byte {}, and the kernel's has it at byte {}",
                               printable(leaf.path), leaf.offset, found->second);
        }
    }
    return std::nullopt;
}

/// An array or a vector has no meaning beyond its elements, so its name does not matter.
bool is_structural(const Type& type) {
    return type.kind == Kind::array || type.is_standard;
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

}  // namespace

bool same_name(const Type& host, const Type& device) {
    // Without RTTI the host's classes have no names.
    if (host.tag.empty() || device.tag.empty()) {
        return host.kind == Kind::record && host.tag.empty() && !is_number(device);
    }
    return host.tag == device.tag && (host.arguments.empty() || device.arguments.empty() ||
                                      host.arguments == device.arguments);
}

std::optional<std::string> layout_difference(const Type& host, const Type& device) {
    if (host.size == 0 || device.size == 0) {
        return std::nullopt;
    }
    if (host.size != device.size) {
        return fmt::format("has {}, and the kernel's has {}", counted(host.size, "byte"),
                           device.size);
    }
    return member_difference(host, device);
}

std::optional<std::string> member_difference(const Type& host, const Type& device) {
    if (host.kind == Kind::record && !host.has_members) {
        return std::nullopt;  // without a walk through what may be a large array
    }
    const std::vector<Leaf> all_host = leaves_of(host);
    const std::vector<Leaf> all_device = leaves_of(device);
    const std::vector<Leaf> ours = comparable_leaves(all_host, all_device);
    const std::vector<Leaf> theirs = comparable_leaves(all_device, all_host);
    const auto [our, their] = std::ranges::mismatch(ours, theirs, [](const Leaf& a, const Leaf& b) {
        return a.offset == b.offset && same_scalar(*a.type, *b.type);
    });
    if (our == ours.end() && their == theirs.end()) {
        return moved_name(ours, theirs);
    }
    const std::size_t at = std::min(our == ours.end() ? SIZE_MAX : our->offset,
                                    their == theirs.end() ? SIZE_MAX : their->offset);
    const bool is_ours = our != ours.end() && our->offset == at;
    if (is_ours && our->type->kind == Kind::long_double) {
        return fmt::format("has {} at byte {}, which device code reads as a double",
                           leaf_text(*our), at);
    }
    return fmt::format("has {} at byte {}, where the kernel's has {}",
                       is_ours ? leaf_text(*our) : "no member", at,
                       their != theirs.end() && their->offset == at ? leaf_text(*their) : "none");
}

std::optional<std::string> element_difference(const Type& host, const Type& device) {
    if (matches_any(host) || matches_any(device)) {
        return std::nullopt;
    }
    if (host.kind == Kind::long_double) {
        return "is not one that device code has";
    }
    if (same_scalar(host, device) || (host.kind == Kind::function && device.kind == host.kind)) {
        return std::nullopt;
    }
    if (same_name(host, device)) {
        return layout_difference(host, device);
    }
    if (is_structural(host) && is_structural(device) && !layout_difference(host, device)) {
        return std::nullopt;
    }
    if (host.kind == Kind::array) {
        return element_difference(*host.element, device);
    }
    return device.kind == Kind::array ? element_difference(host, *device.element) : "";
}

std::vector<PointerMember> pointers_in(const Type& host, const Type& device) {
    const std::vector<Leaf> theirs = leaves_of(device);
    std::vector<PointerMember> pointers;
    for (const Leaf& leaf : leaves_of(host)) {
        const auto found = std::ranges::lower_bound(theirs, leaf.offset, {}, &Leaf::offset);
        const Type* read_as =
            found != theirs.end() && found->offset == leaf.offset ? found->type : nullptr;
        if (leaf.type != nullptr && leaf.size == 8 && is_data_pointer(*leaf.type, read_as)) {
            pointers.push_back({leaf.offset, pointee_alignment(*leaf.type, read_as), leaf.path});
        }
    }
    return pointers;
}

}  // namespace gantry::detail
// NOLINTEND(misc-no-recursion)
