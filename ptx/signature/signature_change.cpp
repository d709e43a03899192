#include "ptx/signature/signature_change.hpp"

#include "ptx/os/access.hpp"
#include "ptx/signature/differences.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/compare.hpp"

#include <fmt/core.h>

#include <vector>

namespace gantry::detail {
namespace {

/// A new type will do if a launch would take the old one for it, so the launch's own check decides.
/// The text is empty if the types' names say it all.
std::optional<std::string> type_change(const Type& before, const Type& after) {
    const Type* old_type = &before;
    const Type* new_type = &after;
    while (old_type->kind == Kind::pointer && new_type->kind == Kind::pointer &&
           old_type->element && new_type->element) {
        old_type = old_type->element.get();
        new_type = new_type->element.get();
    }
    // As an argument `void*` fits any pointer, but it is another type.
    if ((old_type->kind == Kind::nothing) != (new_type->kind == Kind::nothing) &&
        !is_opaque(*old_type) && !is_opaque(*new_type)) {
        return "";
    }
    return element_difference(*old_type, *new_type);
}

std::vector<Member> parameters_as_members(const SignatureState& state) {
    std::vector<Member> members;
    members.reserve(state.params.size());
    for (const Declared& param : state.everything().params) {
        members.push_back({param.name, state.params[members.size()].offset(), param.type});
    }
    return members;
}

}  // namespace

std::optional<std::string> signature_change(const Signature& before, const Signature& after) {
    if (before.params().size() != after.params().size()) {
        return fmt::format("it had {}, and now has {}",
                           counted(before.params().size(), "parameter"), after.params().size());
    }
    const std::vector<Member> old_params = parameters_as_members(*Access::state(before));
    const std::vector<Member> new_params = parameters_as_members(*Access::state(after));
    // Offsets do not matter, since each launch packs its arguments for the version that it runs.
    for (const MemberDifference& difference : compare_member_lists(old_params, new_params, {})) {
        const std::size_t i = difference.old_index;
        if (difference.fate == MemberDifference::Fate::removed) {
            continue;  // its position went to a parameter that has moved
        }
        if (difference.new_index != i) {
            return fmt::format("{} was parameter {}, and is now parameter {}",
                               printable(old_params[i].name), i + 1, difference.new_index + 1);
        }
        const Type& old_type = *old_params[i].type;
        const Type& new_type = *new_params[i].type;
        if (const auto change = type_change(old_type, new_type)) {
            return change->empty() ? fmt::format("parameter {} was {}, and is now {}", i + 1,
                                                 with_article(old_type), with_article(new_type))
                                   : fmt::format("for parameter {}, the {} that is passed {}",
                                                 i + 1, describe_type(old_type), *change);
        }
        if (before.params()[i].size() != after.params()[i].size()) {
            return fmt::format("parameter {} had {}, and now has {}", i + 1,
                               counted(before.params()[i].size(), "byte"),
                               after.params()[i].size());
        }
    }
    return std::nullopt;
}

std::optional<std::string> variable_change(const TypedVariable& before,
                                           const TypedVariable& after) {
    if (before.size != after.size) {
        return fmt::format("had {}, and now has {}", counted(before.size, "byte"), after.size);
    }
    if (before.number != after.number && before.number != Kind::unknown &&
        after.number != Kind::unknown) {
        return "now has another type";
    }
    auto change = type_change(*before.type, *after.type);
    if (change && change->empty()) {
        return fmt::format("was {}, and is now {}", with_article(*before.type),
                           with_article(*after.type));
    }
    return change;
}

}  // namespace gantry::detail
