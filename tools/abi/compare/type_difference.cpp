#include "tools/abi/compare/type_difference.hpp"

#include "ptx/types/spelling.hpp"
#include "ptx/types/standard_types.hpp"
#include "tools/abi/type_text.hpp"

#include <algorithm>

namespace gantry::abi {
namespace {

using detail::Kind;
using Verdict = TypeDifference::Verdict;

// The ways in which PTX may pass a value, as bits.
constexpr unsigned as_pointer = 1;
constexpr unsigned as_integer = 2;
constexpr unsigned as_floating = 4;
constexpr unsigned as_bytes = 8;

unsigned ways_of(Kind kind, std::size_t size) {
    switch (kind) {
        case Kind::not_pointer:
            return as_integer | as_floating | as_bytes;
        case Kind::word:
            return as_pointer | as_integer;
        case Kind::named:
            return as_integer | as_bytes;
        case Kind::boolean:
        case Kind::integer:
            return size > 8 ? as_bytes : as_integer;
        case Kind::floating:
        case Kind::bfloat16:
        case Kind::long_double:
            // Some compilers pass a half as a 16-bit integer, and others as a struct.
            return size == 2 ? as_floating | as_integer | as_bytes : as_floating;
        case Kind::pointer:
            return as_pointer;
        case Kind::bytes:
        case Kind::array:
        case Kind::record:
            return as_bytes;
        default:
            return ~0U;
    }
}

unsigned ways_of(const Slot& slot, const Definitions& types) {
    if (slot.type.empty()) {
        return ways_of(slot.kind, slot.size);
    }
    const TypeText text{slot.type};
    if (!text.declarator.empty()) {
        return text.is_pointer() ? as_pointer : ~0U;
    }
    if (const auto standard = detail::standard_type(text.name)) {
        return ways_of(standard->kind, slot.size);
    }
    const auto* found = definition_of(slot, types);
    if (found == nullptr) {
        return ways_of(Kind::named, slot.size);
    }
    return found->second.form == Form::an_enum ? as_integer : as_bytes;
}

/// With no name, and no qualifier that one of the sides could not have told.
std::string qualifiers_of(std::string_view spelling, const TypeContext& context) {
    const TypeText text{context.knows_own_qualifiers ? spelling : without_own_qualifiers(spelling)};
    const std::string declarator = detail::replaced(text.declarator, " restrict", " __restrict__");
    const auto has = [&](std::string_view word) {
        return text.qualifiers.find(word) != std::string_view::npos;
    };
    const std::string all = std::string{has("const") ? "const" : ""} +
                            (has("volatile") ? "volatile" : "") + detail::condensed(declarator);
    return context.knows_restrict ? all : detail::replaced(all, "__restrict__", "");
}

/// Debug information has no function's type, and writes `void (*)(...)` for each.
bool may_be_one_function_type(const Slot& before, const Slot& after) {
    const auto is_untold = [](const Slot& slot) {
        return slot.type.find("(...)") != std::string::npos;
    };
    return is_untold(before) || is_untold(after) ||
           detail::comparable(without_own_qualifiers(before.type)) ==
               detail::comparable(without_own_qualifiers(after.type));
}

bool have_same_member_names(const Definition& before, const Definition& after) {
    return before.members && after.members &&
           std::ranges::equal(*before.members, *after.members, {}, &Slot::name, &Slot::name);
}

/// For two slots with one declarator.
TypeDifference named_difference(const Slot& before, const Slot& after, const TypeContext& context) {
    const auto* first = definition_of(before, *context.before);
    const auto* second = definition_of(after, *context.after);
    const TypeText text{before.type};
    const bool is_one_name = may_name_one_type(text.name, TypeText{after.type}.name);
    if (first == nullptr || second == nullptr) {
        const auto* told = first != nullptr ? first : second;
        return {is_one_name ? Verdict::same : Verdict::another, std::nullopt,
                is_one_name && told != nullptr && told->second.members.has_value()};
    }
    const Definition& was = first->second;
    const Definition& is = second->second;
    if (was.form != is.form || (!is_one_name && !have_same_member_names(was, is))) {
        return {Verdict::another};
    }
    TypeDifference difference{is_one_name ? Verdict::same : Verdict::renamed};
    if (was.members && is.members) {
        difference.structs = {first, second};
    } else {
        difference.has_untold_members = was.members || is.members;
        if (was.size != is.size && text.is_indirect()) {
            difference.verdict = Verdict::pointee_resized;
        }
    }
    return difference;
}

}  // namespace

TypeDifference difference_of(const Slot& before, const Slot& after, const TypeContext& context) {
    if (before.type.empty() || after.type.empty()) {
        const unsigned shared = ways_of(before, *context.before) & ways_of(after, *context.after);
        return {shared == 0 ? Verdict::another : Verdict::same, std::nullopt,
                before.type.empty() != after.type.empty()};
    }
    if (before.type != after.type) {
        const TypeText first{before.type};
        const TypeText second{after.type};
        if (first.is_function_pointer() && second.is_function_pointer()) {
            return {may_be_one_function_type(before, after) ? Verdict::same : Verdict::another};
        }
        if (first.shape() != second.shape()) {
            return {Verdict::another};
        }
    }
    TypeDifference difference = named_difference(before, after, context);
    if (difference.verdict == Verdict::same && before.type != after.type &&
        qualifiers_of(before.type, context) != qualifiers_of(after.type, context)) {
        difference.verdict = Verdict::qualifiers;
    }
    return difference;
}

}  // namespace gantry::abi
