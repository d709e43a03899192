#include "ptx/types/struct_names.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/spelling.hpp"
#include "ptx/types/standard_types.hpp"
#include "ptx/types/type_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

namespace gantry::detail {
namespace {

struct FloatName {
    std::string_view word;
    std::string_view format;  ///< the bits of its exponent and its mantissa

    /// Whether a launch relies on it, and so compares no members. A comparison of two versions also
    /// heeds the other words, since it only gets stricter by them.
    bool is_certain{true};
};

/// The first that matches counts, so `bfloat16` comes before `float16`.
constexpr auto float_names = std::to_array<FloatName>({
    {"e4m3", "e4m3"},
    {"e5m2", "e5m2"},
    {"e8m0", "e8m0"},
    {"e3m2", "e3m2"},
    {"e2m3", "e2m3"},
    {"e2m1", "e2m1"},
    {"bfloat16", "e8m7"},
    {"bfloat", "e8m7", false},
    {"bf16", "e8m7"},
    {"tfloat", "e8m10", false},
    {"tf32", "e8m10", false},
    {"half", "e5m10"},
    {"float16", "e5m10"},
    {"fp16", "e5m10"},
    {"f16", "e5m10", false},
});

/// `__nv_bfloat16_raw` and `BFloat16` both become "bfloat16".
std::string stem_of(std::string_view tag) {
    for (const std::string_view suffix : {"_t", "_raw"}) {
        tag.remove_suffix(tag.ends_with(suffix) ? suffix.size() : 0);
    }
    const std::string stem = lower_case(replaced(tag, "_", ""));
    return stem.substr(stem.starts_with("nv") ? 2 : 0);
}

/// The format of a float of 16 bits or fewer, or of a few such in one word. Otherwise it is empty.
std::string small_float_format(const Type& type) {
    if (type.size == 2 && is_floating(type)) {
        return type.kind == Kind::bfloat16 ? "e8m7" : "e5m10";
    }
    if (type.size > 4 || is_number(type)) {
        return "";
    }
    const std::string stem = stem_of(type.tag);
    for (const auto& [word, format, is_certain] : float_names) {
        // A word such as "half" must be the whole name, or `HalfEdge` would be a number.
        const bool matches =
            word == format ? stem.find(word) != std::string::npos : type.size == 2 && stem == word;
        if (matches && is_certain) {
            return fmt::format("{}{}", format, stem.ends_with("fnuz") ? "fnuz" : "");
        }
    }
    return "";
}

bool is_unreadable(const Type& host) {
    return host.kind == Kind::record && (!host.has_members || host.is_union) && has_own_name(host);
}

std::span<const Leaf> parts_at(const std::vector<Leaf>& parts, std::size_t offset) {
    const auto found = std::ranges::equal_range(parts, offset, {}, &Leaf::offset);
    return {found.begin(), found.end()};
}

/// The device's struct that an unreadable one would have to be called like, if it is not. `ours`
/// has the structs around it too: one of the same size and the right name vouches for it.
const Leaf* misnamed(const Leaf& part, std::span<const Leaf> ours, std::span<const Leaf> theirs) {
    const Leaf* found = nullptr;
    for (const Leaf& their : theirs) {
        const auto vouches = [&](const Leaf& our) {
            return our.size == part.size && !names_differ(*our.type, *their.type) &&
                   (&our == &part || has_own_name(*our.type));
        };
        if (their.size != part.size) {
            continue;
        }
        if (their.type->is_standard || std::ranges::any_of(ours, vouches)) {
            return nullptr;
        }
        found = &their;
    }
    return found;
}

std::string mismatch_text(const Leaf& our, const Leaf& their, const Type& whole,
                          std::string_view advice) {
    if (our.type == &whole) {
        return fmt::format("is not the kernel's {}{}", describe_type(*their.type), advice);
    }
    return fmt::format("has {} at byte {}, where the kernel's has {}{}", leaf_text(our), our.offset,
                       leaf_text(their), advice);
}

std::vector<std::string_view> arguments_of(const Type& type) {
    const std::string_view name = TypeText{type.spelling}.name;
    const std::size_t open = without_last_group(name, '<', '>').size();
    return open == name.size() ? std::vector<std::string_view>{}
                               : list_items(name.substr(open + 1, name.size() - open - 2));
}

// Symbols and debug information spell numbers and their types alike, and not every other argument.

bool is_literal(std::string_view argument) {
    return !argument.empty() && (is_decimal_digit(argument.front()) || argument.front() == '-');
}

bool may_be_one_number_type(std::string_view ours, std::string_view theirs) {
    const TypeRef our = standard_type(without_own_qualifiers(ours));
    const TypeRef their = standard_type(without_own_qualifiers(theirs));
    return !our || !their || !is_number(*our) || !is_number(*their) ||
           (our->kind == their->kind && our->size == their->size);
}

/// `Vector<float, 4>` and `Vector<float2, 2>` differ in more, and may well hold the same.
bool differ_in_numbers_alone(std::span<const std::string_view> ours,
                             std::span<const std::string_view> theirs) {
    const auto without_number = [](std::string_view argument) {
        return is_literal(argument) ? "" : comparable(argument);
    };
    return std::ranges::equal(ours, theirs, {}, without_number, without_number) &&
           !std::ranges::equal(ours, theirs, {}, comparable, comparable);
}

/// Then no member is of an argument's type, and so none could stand in for the argument.
bool have_members_spelled_alike(const Type& host, const Type& device) {
    const auto core_name = [](const Member& member) {
        return comparable(TypeText{core_of(*member.type).spelling}.name);
    };
    return !host.members.empty() &&
           std::ranges::equal(host.members, device.members, {}, core_name, core_name);
}

}  // namespace

// Compilers invent names that are no identifiers, or that start with a dollar sign.
bool has_own_name(const Type& type) {
    return is_identifier(type.tag) && !type.tag.starts_with('$');
}

std::string float_format_in(std::string_view name) {
    const std::string lower = lower_case(comparable(name.substr(0, name.find('<'))));
    for (std::size_t at = 0; at + 4 <= lower.size(); ++at) {
        if (lower[at] == 'e' && is_decimal_digit(lower[at + 1]) && lower[at + 2] == 'm' &&
            is_decimal_digit(lower[at + 3])) {
            return lower.substr(at, 4) + (lower.find("uz", at) == std::string::npos ? "" : "uz");
        }
    }
    const auto* found = std::ranges::find_if(float_names, [&](const FloatName& one) {
        return lower.find(one.word) != std::string::npos;
    });
    return found == float_names.end() ? "" : std::string{found->format};
}

bool same_name(const Type& host, const Type& device) {
    // Without RTTI the host's classes have no names.
    if (host.tag.empty() || device.tag.empty()) {
        return host.kind == Kind::record && host.tag.empty() && !is_number(device);
    }
    return host.tag == device.tag &&
           (host.arguments.empty() || device.arguments.empty() ||
            replaced(host.arguments, "const", "") == replaced(device.arguments, "const", ""));
}

bool names_differ(const Type& host, const Type& device) {
    return has_own_name(host) && has_own_name(device) && !same_name(host, device);
}

bool are_other_instances(const Type& host, const Type& device) {
    if (host.tag != device.tag || !has_own_name(host) || host.is_sized_only) {
        return false;
    }
    const std::vector<std::string_view> ours = arguments_of(host);
    const std::vector<std::string_view> theirs = arguments_of(device);
    return ours.size() == theirs.size() &&
           (differ_in_numbers_alone(ours, theirs) ||
            !std::ranges::equal(ours, theirs, may_be_one_number_type) ||
            (!same_name(host, device) && have_members_spelled_alike(host, device)));
}

NameComparison compare_struct_names(const Type& host, const Type& device) {
    const std::vector<Leaf> ours = named_parts_of(host);
    const std::vector<Leaf> all_theirs = named_parts_of(device);
    NameComparison result;
    for (const Leaf& our : ours) {
        const std::span<const Leaf> theirs = parts_at(all_theirs, our.offset);
        const auto other_instance = std::ranges::find_if(theirs, [&](const Leaf& their) {
            return their.size == our.size && are_other_instances(*our.type, *their.type);
        });
        if (other_instance != theirs.end()) {
            return {mismatch_text(our, *other_instance, host, ""), {}};
        }
        const std::string format = small_float_format(*our.type);
        bool is_settled = our.type->is_sized_only;
        for (const Leaf& their : format.empty() || is_settled ? std::span<const Leaf>{} : theirs) {
            const std::string other = small_float_format(*their.type);
            if (!other.empty() && other != format) {
                return {mismatch_text(our, their, host, ""), {}};
            }
            if (other == format && their.size == our.size) {
                is_settled = true;
                result.settled.push_back({our.offset, our.size, nullptr, {}});
            }
        }
        if (is_settled || !is_unreadable(*our.type)) {
            continue;
        }
        if (const Leaf* their = misnamed(our, parts_at(ours, our.offset), theirs)) {
            const std::string advice = fmt::format(
                "; the members of {} cannot be read, so list them with gantry::Members or give "
                "the two structs one name",
                describe_type(*our.type));
            return {mismatch_text(our, *their, host, advice), {}};
        }
    }
    return result;
}

}  // namespace gantry::detail
