#include "ptx/signature/differences.hpp"

#include "ptx/signature/matching.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/types/spelling.hpp"
#include "ptx/types/struct_names.hpp"
#include "ptx/types/type_text.hpp"

#include <algorithm>
#include <string>
#include <string_view>

namespace gantry::detail {
namespace {

const Type* struct_in(const Type& type, const Definitions* definitions) {
    if (definitions != nullptr) {
        return definition_of(type, *definitions);
    }
    const Type& core = core_of(type);
    return core.has_members ? &core : nullptr;
}

// The ways in which PTX may pass a value, as bits.
constexpr unsigned passed_as_pointer = 1;
constexpr unsigned passed_as_integer = 2;
constexpr unsigned passed_as_floating = 4;
constexpr unsigned passed_as_bytes = 8;

unsigned ways_of(Kind kind, std::size_t size) {
    switch (kind) {
        case Kind::not_pointer:
            return passed_as_integer | passed_as_floating | passed_as_bytes;
        case Kind::word:
            return passed_as_pointer | passed_as_integer;
        case Kind::named:
            return passed_as_integer | passed_as_bytes;
        case Kind::boolean:
        case Kind::integer:
            return size > 8 ? passed_as_bytes : passed_as_integer;
        case Kind::floating:
        case Kind::bfloat16:
        case Kind::long_double:
            // Some compilers pass a half as a 16-bit integer, and others as a struct.
            return size == 2 ? passed_as_floating | passed_as_integer | passed_as_bytes
                             : passed_as_floating;
        case Kind::pointer:
            return passed_as_pointer;
        case Kind::bytes:
        case Kind::array:
        case Kind::record:
            return passed_as_bytes;
        default:
            return ~0U;
    }
}

unsigned ways_of(const Type& type, const Definitions* definitions) {
    if (type.element) {
        return type.kind == Kind::pointer ? passed_as_pointer : ~0U;
    }
    const Type* defined = type.kind == Kind::named ? struct_in(type, definitions) : nullptr;
    if (defined == nullptr) {
        return ways_of(type.kind, type.size);
    }
    return defined->kind == Kind::integer ? passed_as_integer : passed_as_bytes;
}

/// Debug information leaves scopes out, and compilers spell one name in different ways.
bool may_name_one_type(std::string_view a, std::string_view b) {
    if (a == b) {
        return true;
    }
    const auto scope_of = [](std::string_view name) {
        const std::size_t end = name.rfind("::", name.find('<'));
        return end == std::string_view::npos ? std::string_view{} : name.substr(0, end);
    };
    // The toolkit's libraries name their inline namespaces after their version.
    const auto is_toolkits = [](std::string_view scope) {
        return scope.starts_with("cuda") || scope.starts_with("thrust") ||
               scope.starts_with("cub") || scope.starts_with("std");
    };
    const std::string_view first = scope_of(a);
    const std::string_view second = scope_of(b);
    return comparable(a) == comparable(b) && (first.empty() || second.empty() || first == second ||
                                              (is_toolkits(first) && is_toolkits(second)));
}

/// A function type that is not told is `void (*)(...)`, as it is for a member in a lock of
/// version 1.
bool may_be_one_function_type(const Type& before, const Type& after) {
    const auto is_untold = [](const Type& type) {
        return type.spelling.find("(...)") != std::string::npos;
    };
    return is_untold(before) || is_untold(after) ||
           comparable(without_own_qualifiers(before.spelling)) ==
               comparable(without_own_qualifiers(after.spelling));
}

/// `<8,int>`, of `dsp::Fixed<8, const int>`.
std::string template_arguments_in(std::string_view name) {
    const std::string plain = comparable(replaced(replaced(name, "const", ""), "volatile", ""));
    return plain.substr(std::min(plain.find('<'), plain.size()));
}

/// Whether a struct with a new name is still the old one. Equal members are not enough if the name
/// says how to read them, as in `float_e4m3` or `Fixed<8>`.
bool is_renaming(std::string_view old_name, const Type& was, std::string_view new_name,
                 const Type& is, const VersionPair& versions) {
    if (!was.has_members || !is.has_members ||
        !std::ranges::equal(was.members, is.members, {}, &Member::name, &Member::name)) {
        return false;
    }
    const auto differ = [](const std::string& a, const std::string& b) {
        return !a.empty() && !b.empty() && a != b;
    };
    const auto spelled_alike = [](const Member& a, const Member& b) {
        return a.type->spelling == b.type->spelling;
    };
    const bool are_toolkits = old_name.starts_with("__") && new_name.starts_with("__");
    const bool has_hidden_arguments =
        versions.are_sources &&
        differ(template_arguments_in(old_name), template_arguments_in(new_name)) &&
        std::ranges::equal(was.members, is.members, spelled_alike);
    return !are_toolkits && !has_hidden_arguments &&
           !differ(float_format_in(old_name), float_format_in(new_name));
}

/// For two types that have the same pointers and arrays around their cores.
TypeDifference compare_cores(const Type& before, const Type& after, const VersionPair& versions) {
    using Verdict = TypeDifference::Verdict;
    const std::string& old_name = core_of(before).name;
    const std::string& new_name = core_of(after).name;
    const bool is_one_name = may_name_one_type(old_name, new_name);
    const Type* was = struct_in(before, versions.before);
    const Type* is = struct_in(after, versions.after);
    if (was == nullptr || is == nullptr) {
        const Type* told = was != nullptr ? was : is;
        return {is_one_name ? Verdict::same : Verdict::another, std::nullopt,
                is_one_name && told != nullptr && told->has_members && !is_complex(old_name)};
    }
    if (was->kind != is->kind || was->is_union != is->is_union ||
        (!is_one_name && !is_renaming(old_name, *was, new_name, *is, versions))) {
        return {Verdict::another};
    }

    TypeDifference difference{is_one_name ? Verdict::same : Verdict::renamed};
    const bool have_members = was->has_members && is->has_members;
    if (have_members || (was->enumerators && is->enumerators)) {
        difference.structs = {was, is};
    }
    difference.is_one_sided = was->has_members != is->has_members;
    if (!is_indirect(before)) {
        return difference;
    }
    if (was->size != is->size && !have_members) {
        difference.verdict = Verdict::pointee_resized;
    } else if (was->size == is->size && was->alignment != 0 && is->alignment != 0) {
        difference.old_alignment = was->alignment;
        difference.new_alignment = is->alignment;
    }
    return difference;
}

/// 0 if it is not known.
std::size_t alignment_behind(const Type& pointer, const Definitions* definitions) {
    if (pointer.pointee_alignment != 0) {
        return pointer.pointee_alignment;
    }
    const Type* defined = struct_in(pointer, definitions);
    if (defined == nullptr) {
        return core_of(pointer).alignment;
    }
    return defined->kind == Kind::integer ? defined->size : defined->alignment;
}

/// Only a source tells the alignment that a typedef gives to a pointee.
void heed_typedefs(TypeDifference& difference, const Type& before, const Type& after,
                   const VersionPair& versions) {
    if (!versions.are_sources || difference.verdict == TypeDifference::Verdict::another ||
        (before.pointee_alignment == 0 && after.pointee_alignment == 0)) {
        return;
    }
    const std::size_t was = alignment_behind(before, versions.before);
    const std::size_t is = alignment_behind(after, versions.after);
    difference.old_alignment = is == 0 ? 0 : was;
    difference.new_alignment = was == 0 ? 0 : is;
}

/// For two types with the same layers. Only the qualifiers that both versions tell count.
bool have_same_qualifiers(const Type& before, const Type& after, const VersionPair& versions) {
    for (const Type *was = &before, *is = &after; was != nullptr && is != nullptr;
         was = was->element.get(), is = is->element.get()) {
        Qualifiers expected = was->qualifiers;
        if (!versions.are_sources) {
            expected.is_restrict = is->qualifiers.is_restrict;
        }
        if (expected != is->qualifiers && (was != &before || versions.know_own_qualifiers)) {
            return false;
        }
    }
    return true;
}

TypeDifference compare_as_spelled(const Type& before, const Type& after,
                                  const VersionPair& versions) {
    using Verdict = TypeDifference::Verdict;
    if (before.spelling.empty() || after.spelling.empty()) {
        const unsigned shared = ways_of(before, versions.before) & ways_of(after, versions.after);
        return {shared == 0 ? Verdict::another : Verdict::same, std::nullopt,
                before.spelling.empty() != after.spelling.empty()};
    }
    // The model has no place for a function's parameters, so their spellings are compared.
    if (is_function_pointer(before) && is_function_pointer(after) &&
        before.spelling != after.spelling) {
        return {may_be_one_function_type(before, after) ? Verdict::same : Verdict::another};
    }

    const Type* was = &before;
    const Type* is = &after;
    for (; was->element && is->element; was = was->element.get(), is = is->element.get()) {
        if (was->kind != is->kind || was->is_reference != is->is_reference ||
            was->extent != is->extent || was->arguments != is->arguments) {
            return {Verdict::another};
        }
    }
    const auto is_untold = [](const Type& type) {
        return type.kind == Kind::unknown && !type.element;
    };
    if (is_untold(*was) || is_untold(*is)) {
        return {};
    }
    if (was->element || is->element) {
        return {Verdict::another};
    }

    TypeDifference difference = compare_cores(before, after, versions);
    heed_typedefs(difference, before, after, versions);
    if (difference.verdict == Verdict::same && !have_same_qualifiers(before, after, versions)) {
        difference.verdict = Verdict::qualifiers;
    }
    return difference;
}

/// With no names to go by, what was added or removed lies between the ends that look alike.
void pair_ends(Matching& matching, std::span<const Member> before, std::span<const Member> after,
               const VersionPair& versions) {
    const auto pair_if_alike = [&](std::size_t i, std::size_t j) {
        const Type& was = *before[i].type;
        const Type& is = *after[j].type;
        const bool is_alike = was.size == is.size && compare_types(was, is, versions).verdict !=
                                                         TypeDifference::Verdict::another;
        if (is_alike) {
            matching.pair(i, j);
        }
        return is_alike;
    };
    const std::size_t shorter = std::min(before.size(), after.size());
    std::size_t front = 0;
    while (front < shorter && pair_if_alike(front, front)) {
        ++front;
    }
    std::size_t back = 1;
    while (front + back <= shorter && pair_if_alike(before.size() - back, after.size() - back)) {
        ++back;
    }
}

Matching pair_members(std::span<const Member> before, std::span<const Member> after,
                      const VersionPair& versions) {
    Matching matching{before.size(), after.size()};
    matching.pair_by(before, after, [](const Member& member) {
        return member.name.empty() ? std::nullopt : std::optional<std::string_view>{member.name};
    });
    if (before.size() != after.size()) {
        if (matching.pairs() == 0) {
            pair_ends(matching, before, after, versions);
        }
        matching.pair_by(before, after,
                         [](const Member& member) { return std::optional{member.offset}; });
    }
    const auto position = [](std::size_t i) { return std::optional{i}; };
    matching.pair_by(position, position);
    return matching;
}

bool in_one_place(const Member& a, const Member& b) {
    return a.offset == b.offset && a.first_bit == b.first_bit;
}

}  // namespace

TypeDifference compare_types(const Type& before, const Type& after, const VersionPair& versions) {
    const bool are_resolved = before.resolved && after.resolved;
    if (are_resolved && compare_as_spelled(*before.resolved, *after.resolved, versions).verdict ==
                            TypeDifference::Verdict::another) {
        return {TypeDifference::Verdict::another};
    }
    return compare_as_spelled(before, after, versions);
}

std::vector<MemberDifference> compare_member_lists(std::span<const Member> before,
                                                   std::span<const Member> after,
                                                   const VersionPair& versions) {
    using Fate = MemberDifference::Fate;
    const Matching matching = pair_members(before, after, versions);
    std::vector<MemberDifference> differences;
    differences.reserve(before.size() + after.size() - matching.pairs());
    for (std::size_t i = 0; i < before.size(); ++i) {
        const auto partner = matching.new_of(i);
        if (!partner) {
            differences.push_back({Fate::removed, i});
            continue;
        }
        const std::size_t j = *partner;
        const Member& was = before[i];
        const Member& is = after[j];
        Fate fate = Fate::in_place;
        if (!in_one_place(was, is)) {
            const bool is_swap = i != j && j < before.size() && matching.new_of(j) == i &&
                                 in_one_place(was, after[i]) && in_one_place(before[j], is);
            fate = is_swap ? Fate::swapped : Fate::moved;
        }
        differences.push_back({fate, i, j,
                               !was.name.empty() && !is.name.empty() && was.name != is.name,
                               compare_types(*was.type, *is.type, versions)});
    }
    for (std::size_t j = 0; j < after.size(); ++j) {
        if (!matching.old_of(j)) {
            differences.push_back({Fate::added, 0, j});
        }
    }
    return differences;
}

}  // namespace gantry::detail
