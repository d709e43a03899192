#include "ptx/abi/describe/type_table.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/types/spelling.hpp"
#include "ptx/types/standard_types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

// NOLINTBEGIN(misc-no-recursion): every reader bounds the depth of its types
namespace gantry::abi {
namespace {

using detail::TypeText;

constexpr std::size_t max_members = std::size_t{1} << 22U;

/// Marks a `definition` that holds the name of a struct whose key is not yet known. No name has a
/// control character.
constexpr char waiting_mark = '\x01';

std::string name_in(const Type& type) {
    return detail::clean_text(TypeText{type.spelling}.name);
}

std::string with_restrict(std::string_view spelling) {
    const std::string_view declarator = TypeText{spelling}.declarator;
    return std::string{spelling.substr(0, spelling.size() - declarator.size())} +
           detail::replaced(declarator, " volatile", " __restrict__");
}

std::shared_ptr<const std::vector<detail::Enumerator>> sorted_enumerators(const Type& type) {
    if (!type.enumerators) {
        return nullptr;
    }
    std::vector<detail::Enumerator> sorted;
    for (const auto& [name, value] : *type.enumerators) {
        if (!name.empty()) {
            sorted.push_back({detail::clean_text(name), value});
        }
    }
    std::ranges::sort(sorted, {}, [](const auto& one) { return std::tie(one.value, one.name); });
    return std::make_shared<const std::vector<detail::Enumerator>>(std::move(sorted));
}

void set_definition(StoredType& stored, const std::string& key) {
    stored.definition = key == TypeText{stored.spelling}.name ? "" : key;
}

/// The length of the name that the text starts with: `n::Box<int>::Mode`.
std::size_t qualified_name_size(std::string_view text) {
    int depth = 0;
    std::size_t end = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (depth == 0 && c != '<' && c != ':' && !detail::is_identifier_char(c)) {
            break;
        }
        depth += c == '<' || depth != 0 ? detail::bracket_change(c) : 0;
        end = depth == 0 && c != ':' ? at + 1 : end;
    }
    return end;
}

/// The names in a type that may be those of enums or structs: `n::Mode`, `Flags<Bit>` and `Bit`, of
/// `void (*)(Flags<Bit>, int n::Mode::*)`.
std::set<std::string> type_names_in(std::string_view spelling) {
    constexpr auto words = std::to_array<std::string_view>(
        {"const", "volatile", "__restrict__", "unsigned", "signed", "noexcept", "true", "false"});
    std::set<std::string> names;
    const std::string whole = detail::without_anonymous_scopes(spelling);
    for (std::size_t at = 0; at < whole.size(); ++at) {
        if (at != 0 && std::string_view{"<( "}.find(whole[at - 1]) == std::string_view::npos) {
            continue;
        }
        const std::string_view rest = std::string_view{whole}.substr(at);
        const std::string_view name = rest.substr(0, qualified_name_size(rest));
        if (detail::is_identifier(name.substr(0, 1)) &&
            !rest.substr(name.size()).starts_with('(') && !detail::standard_type(name) &&
            std::ranges::count(words, name) == 0) {
            names.emplace(name);
        }
    }
    return names;
}

/// Those in its template arguments: `n::Mode`, of `Tag<(n::Mode)1, int>`.
std::set<std::string> names_in_arguments(std::string_view name) {
    return type_names_in(name.substr(std::min(name.find('<'), name.size())));
}

bool is_to_member(std::string_view spelling) {
    return spelling.find("::*") != std::string_view::npos;
}

}  // namespace

Member TypeTable::member_for(const detail::Declared& declared, std::size_t offset, std::size_t size,
                             const Route& route, const Route& own, std::string_view written) {
    StoredType stored = stored_type(declared.type, route, false);
    stored.resolved = is_to_member(written) ? detail::clean_text(written) : "";
    stored.pointee_alignment = pointee_alignment(*declared.type, route, own);
    stored.size = size;
    if (const TypeRef& resolved = declared.type->resolved) {
        stored.resolved = detail::clean_text(resolved->spelling);
    }
    if (std::string& spelling = stored.spelling; !spelling.empty()) {
        const bool is_pointer = declared.type->kind == Kind::pointer;
        if (declared.is_const) {
            spelling = is_pointer ? spelling + " const" : "const " + spelling;
        }
        if (declared.is_volatile && is_pointer && facts_ != nullptr &&
            facts_->restrict_is_volatile) {
            spelling += " __restrict__";
        }
    }
    return {detail::clean_text(declared.name), offset, reader_.read(std::move(stored))};
}

StoredType TypeTable::stored_type(const TypeRef& type, const Route& route, bool is_member) {
    StoredType stored{detail::clean_text(type->spelling), type->size};
    if (stored.spelling.empty()) {
        stored.kind = type->kind;
        return stored;
    }
    if (facts_ != nullptr && facts_->restrict_is_volatile) {
        stored.spelling = with_restrict(stored.spelling);
    }

    TypeRef core = type;
    bool is_indirect = false;
    for (; core->element; core = core->element) {
        is_indirect = is_indirect || core->kind == Kind::pointer;
    }
    const bool is_struct = core->kind == Kind::record && !core->is_standard;
    std::string key;
    if (is_indirect && facts_ != nullptr &&
        (is_struct || core->kind == Kind::named || detail::is_complex(name_in(*core)))) {
        key = key_behind_pointer(route);
    }
    // For a struct that a member points to, debug information has even the size only if some
    // function needs it.
    const bool is_told =
        is_struct && (is_indirect ? !is_member && core->size != 0 : core->has_members);
    const bool is_enum = core->kind == Kind::integer && !core->tag.empty() && core->size != 0;
    if (key.empty() && (is_told || is_enum)) {
        key = key_of(core, route);
    }
    if (!key.empty()) {
        set_definition(stored, key);
    }
    return stored;
}

/// Null until the facts have it.
TypeRef TypeTable::shown_at(const Route& route) {
    if (facts_ == nullptr || !route.can_be_written()) {
        return nullptr;
    }
    routes_.insert(route);
    const auto found = facts_->shown.find(route);
    return found == facts_->shown.end() || found->second->size == 0 ? nullptr : found->second;
}

/// 0 unless a typedef changes it.
std::size_t TypeTable::pointee_alignment(const Type& type, const Route& route, const Route& own) {
    const Type* last_pointer = nullptr;
    std::size_t stars = 0;
    std::size_t depth = type.spelling.ends_with('&') ? 0 : 1;
    for (const Type* layer = &type; names_->may_align_typedefs && layer->element;
         layer = layer->element.get(), ++depth) {
        if (layer->kind == Kind::pointer) {
            last_pointer = layer;
            stars = depth;
        }
    }
    if (last_pointer == nullptr || !last_pointer->is_to_typedef) {
        return 0;
    }
    const Type& core = core_of(type);
    const bool is_struct = core.kind == Kind::record && !core.is_standard;
    const TypeRef shown =
        is_struct || detail::is_complex(name_in(core)) ? shown_at(route) : nullptr;
    const std::size_t natural = shown ? shown->alignment : core.alignment;
    if (natural == 0) {
        return 0;
    }
    const Route probe = own.to_pointee(stars);
    if (!probe.can_be_written() || facts_->dead_ends.contains(probe)) {
        untold_alignments_.insert(name_in(core));
        return 0;
    }
    routes_.insert(probe);
    const auto found = facts_->alignments.find(probe);
    return found == facts_->alignments.end() || found->second == natural ? 0 : found->second;
}

std::vector<std::string> TypeTable::enums_in_arguments(std::string_view name) {
    std::vector<std::string> keys;
    for (const std::string& candidate : names_in_arguments(facts_ == nullptr ? "" : name)) {
        const Route route = Route::to_type(candidate);
        if (const TypeRef shown = candidate.ends_with('>') ? nullptr : shown_at(route);
            shown && shown->enumerators) {
            keys.push_back(key_of(shown, route));
        }
    }
    return keys;
}

void TypeTable::add_types_in(std::vector<std::string>& keys, std::string_view spelling) {
    if (facts_ == nullptr || spelling.empty()) {
        return;
    }
    for (const std::string& candidate : type_names_in(spelling)) {
        const Route route = Route::to_type(candidate);
        const TypeRef shown = shown_at(route);
        std::string key =
            shown && shown->enumerators ? key_of(shown, route) : key_behind_pointer(route);
        if (!key.empty() && std::ranges::count(keys, key) == 0) {
            keys.push_back(std::move(key));
        }
    }
}

// Debug information has a pointer to a member as a `long` or an unnamed struct, and has no scopes
// in the type of a function.
std::string TypeTable::written_type(const Type& type, const Route& route, std::string_view known) {
    if (facts_ == nullptr) {
        return {};
    }
    const Type& core = core_of(type);
    const std::string_view name = TypeText{core.spelling}.name;
    const bool may_be_to_member =
        names_->may_point_to_members && (name == "long" || name == "struct");
    if (core.kind != Kind::function && !may_be_to_member && !is_to_member(known)) {
        return {};
    }
    if (const Route asking = route.to_spelling(); known.empty() && asking.can_be_written()) {
        routes_.insert(asking);
        const auto found = facts_->spellings.find(asking);
        known = found == facts_->spellings.end() ? std::string_view{} : found->second;
    }
    return std::string{core.kind == Kind::function || is_to_member(known) ? known : ""};
}

/// A struct among them may be what it leads to, as in `SharedArrays<Item>`. Debug information
/// leaves the scopes out of the arguments, and a symbol does not.
std::vector<std::string> TypeTable::argument_types_of(const Type& type, const Route& route) {
    std::string name = name_in(type);
    if (!names_in_arguments(name).empty() && route != Route::to_type(name)) {
        const TypeRef shown = shown_at(route);
        name = shown ? name_in(*shown) : "";
    }
    std::vector<std::string> keys;
    add_types_in(keys, std::string_view{name}.substr(std::min(name.find('<'), name.size())));
    return keys;
}

/// The struct may lead back to one that is being read, so it waits for `finish`.
std::string TypeTable::key_behind_pointer(const Route& route) {
    const TypeRef shown = shown_at(route);
    if (!shown || shown->kind != Kind::record) {
        return {};
    }
    std::string name = name_in(*shown);
    if (keys_behind_pointers_.try_emplace(name).second) {
        waiting_.emplace_back(shown, route);
    }
    return name.insert(0, 1, waiting_mark);
}

std::string TypeTable::key_of(const TypeRef& type, const Route& route) {
    if (const auto known = keys_.find(type); known != keys_.end()) {
        return known->second;
    }
    Type definition{.kind = type->kind, .size = type->size, .is_union = type->is_union};
    if (type->kind == Kind::integer) {
        definition.enumerators = sorted_enumerators(*type);
    } else if (type->has_members) {
        definition.alignment = type->alignment;
        definition.has_members = true;
        definition.argument_types = argument_types_of(*type, route);
        add_members(definition, *type, route);
    }
    return keys_[type] = add(name_in(*type), std::move(definition));
}

void TypeTable::flatten(std::vector<FlatMember>& flat, const Type& type, std::size_t offset,
                        std::string_view base) {
    for (const detail::Member& member : type.members) {
        if (++member_count_ > max_members) {
            detail::fail(ErrorCode::bad_input, "its structs have more than {} members in all",
                         max_members);
        }
        if (member.name.empty() && member.type->has_members) {
            const std::string_view tag = member.type->tag;
            flatten(flat, *member.type, offset + member.offset, tag.empty() ? base : tag);
        } else {
            flat.push_back({&member, offset + member.offset, base});
        }
    }
}

void TypeTable::add_members(Type& definition, const Type& type, const Route& route) {
    std::vector<FlatMember> flat;
    flatten(flat, type, 0, {});
    std::map<std::string_view, std::size_t> counts;
    for (const FlatMember& one : flat) {
        ++counts[one.member->name];
    }
    for (const auto& [member, offset, base] : flat) {
        const bool is_hidden = !base.empty() && counts[member->name] > 1;
        const std::string step =
            is_hidden ? fmt::format("{}::{}", base, member->name) : member->name;
        const Route inner = facts_ != nullptr ? route.then(step) : route;
        StoredType stored = stored_type(member->type, inner, true);
        stored.pointee_alignment = pointee_alignment(*member->type, inner, inner);
        const std::string written = written_type(*member->type, inner);
        add_types_in(definition.argument_types, written);
        stored.resolved = is_to_member(written) ? detail::clean_text(written) : "";
        definition.members.push_back({detail::clean_text(member->name), offset,
                                      reader_.read(std::move(stored)), member->first_bit});
    }
}

/// Debug information has no scopes, so two structs may have one name. The second gets " #2".
std::string TypeTable::add(const std::string& name, Type definition) {
    const std::size_t alignment = definition.alignment;
    for (std::size_t number = 1;; ++number) {
        std::string key = number == 1 ? name : fmt::format("{} #{}", name, number);
        definition.spelling = key;
        const auto known = types_.find(key);
        if (known == types_.end()) {
            types_.emplace(key, std::move(definition));
            return key;
        }
        // A struct that is also passed by value has no alignment there.
        Type& other = known->second;
        definition.alignment = alignment == 0 || other.alignment == 0 ? other.alignment : alignment;
        if (other == definition) {
            other.alignment = std::max(other.alignment, alignment);
            return key;
        }
        definition.alignment = alignment;
    }
}

void TypeTable::finish(Interface& interface) {
    for (; !waiting_.empty(); waiting_.pop_front()) {
        const auto [type, route] = waiting_.front();
        keys_behind_pointers_[name_in(*type)] = key_of(type, route);
    }
    const auto settle = [&](Member& member) {
        if (const Type& type = *member.type; type.definition.starts_with(waiting_mark)) {
            StoredType stored{.spelling = type.spelling,
                              .size = type.size,
                              .pointee_alignment = type.pointee_alignment,
                              .resolved = type.resolved ? type.resolved->spelling : ""};
            set_definition(stored, keys_behind_pointers_.at(type.definition.substr(1)));
            member.type = reader_.read(std::move(stored));
        }
    };
    const auto settle_keys = [&](std::vector<std::string>& keys) {
        for (std::string& key : keys) {
            key = key.starts_with(waiting_mark) ? keys_behind_pointers_.at(key.substr(1)) : key;
        }
    };
    for (KernelEntry& kernel : interface.kernels) {
        std::ranges::for_each(kernel.params, settle);
        settle_keys(kernel.argument_types);
    }
    for (VariableEntry& variable : interface.variables) {
        settle(variable.value);
        settle_keys(variable.argument_types);
    }
    for (auto& entry : types_) {
        std::ranges::for_each(entry.second.members, settle);
        settle_keys(entry.second.argument_types);
    }
    interface.types = std::move(types_);
    interface.untold_alignments = std::move(untold_alignments_);
}

}  // namespace gantry::abi
// NOLINTEND(misc-no-recursion)
