#include "ptx/image/dwarf.hpp"

#include "ptx/types/demangle.hpp"
#include "ptx/types/spelling.hpp"
#include "ptx/types/standard_types.hpp"

#include <gantry/detail/nesting.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>
#include <utility>

// NOLINTBEGIN(misc-no-recursion): TypeReader::read bounds it
namespace gantry::detail {
namespace {

constexpr int max_type_depth = 64;

/// Many entries can share one long name, so each takes a bounded copy.
std::string entry_name(const DwarfEntry& entry) {
    return std::string{entry.name.substr(0, 512)};
}

/// With no scope. It is empty if NVVM invented it, for a struct that has none.
std::string record_name(const DwarfEntry& entry) {
    std::string name = entry_name(entry);
    if (name.starts_with("_Z")) {
        name = comparable(name_of(name)).substr(0, 512);
    }
    return name.starts_with("__C") || name.starts_with("_Z") || name.starts_with('{') ? "" : name;
}

/// NVVM mangles the name of one in a scope.
std::string enumerator_name(const DwarfEntry& entry) {
    const std::string name = name_of(entry.name.substr(0, 4096));
    return name.substr(name.rfind(':') + 1, 512);
}

bool is_standard_integer_name(std::string_view name) {
    constexpr std::array<std::string_view, 6> stems{"int8_t",  "int16_t", "int32_t",
                                                    "int64_t", "size_t",  "intptr_t"};
    return std::ranges::count(stems, name.substr(name.starts_with('u') ? 1 : 0)) != 0;
}

/// A type, and how many levels it has.
struct Built {
    TypeRef type{bare(Kind::unknown)};
    int height{0};
};

/// Puts `*` or `[4]` where C++ wants it: `float (*) [4]`.
std::string with_declarator(const std::string& spelling, const std::string& declarator) {
    if (spelling.empty()) {
        return spelling;
    }
    std::string_view stem = without_last_group(spelling, '(', ')');
    for (std::size_t before = 0; std::exchange(before, stem.size()) != stem.size();) {
        stem = without_last_group(stem, '[', ']');
    }
    const std::string suffix = spelling.substr(stem.size());
    if (declarator.starts_with('[')) {
        return fmt::format("{}{}{}{}", stem, suffix.empty() ? " " : "", declarator, suffix);
    }
    return suffix.empty() ? spelling + declarator
                          : fmt::format("{}({}){}{}", stem, declarator,
                                        suffix.starts_with('[') ? " " : "", suffix);
}

TypeRef base_type(const DwarfEntry& entry) {
    constexpr unsigned boolean = 2;
    constexpr unsigned floating = 4;
    const std::size_t size = entry.byte_size;
    // NVVM calls a long double "double", and has no name that C++ knows for an __int128.
    if (const TypeRef known = standard_type(entry.name); known && known->size == size) {
        return known;
    }
    if (entry.encoding == floating && size == 16) {
        return standard_type("long double");
    }
    if (entry.encoding == floating && (size == 4 || size == 8)) {
        return standard_type(size == 4 ? "float" : "double");
    }
    if (entry.encoding == boolean && size == 1) {
        return standard_type("bool");
    }
    const bool is_integral = entry.encoding >= 5 && entry.encoding <= 8;
    return is_integral && std::has_single_bit(size) && size <= 16
               ? standard_integer(size, entry.encoding <= 6)
               : bare(Kind::unknown);
}

class TypeReader {
public:
    explicit TypeReader(const DwarfSections& sections) : entries_{read_dwarf_entries(sections)} {}

    [[nodiscard]] const std::vector<DwarfEntry>& entries() const noexcept { return entries_; }

    Declarations parameters(const DwarfEntry& function) {
        Declarations params;
        for (const DwarfEntry* child : children(function, DwarfTag::formal_parameter)) {
            params.push_back(parameter(*child));
        }
        return params;
    }

    Declarations variable(const DwarfEntry& entry) {
        return {{read(entry.type, Nesting::argument).type, entry_name(entry)}};
    }

private:
    [[nodiscard]] std::vector<const DwarfEntry*> children(const DwarfEntry& parent,
                                                          DwarfTag tag) const {
        std::vector<const DwarfEntry*> found;
        for (std::uint32_t i = parent.first_child; i != 0; i = entries_[i].next_sibling) {
            const DwarfTag own = entries_[i].tag;
            if (own == tag || (tag == DwarfTag::member && own == DwarfTag::inheritance)) {
                found.push_back(&entries_[i]);
            }
        }
        return found;
    }

    [[nodiscard]] const DwarfEntry* entry_at(std::uint32_t position) const {
        const auto found = std::ranges::lower_bound(entries_, position, {}, &DwarfEntry::position);
        return found != entries_.end() && found->position == position ? &*found : nullptr;
    }

    /// Whether it, or its element, is named by a typedef that is not the standard library's.
    [[nodiscard]] bool has_own_typedef(std::uint32_t position) const {
        constexpr std::array layers{DwarfTag::const_type, DwarfTag::volatile_type,
                                    DwarfTag::array_type, DwarfTag::typedef_name};
        const DwarfEntry* entry = entry_at(position);
        for (int depth = 0; depth < max_type_depth && entry != nullptr &&
                            std::ranges::count(layers, entry->tag) != 0;
             ++depth, entry = entry_at(entry->type)) {
            if (entry->tag == DwarfTag::typedef_name) {
                return !is_standard_integer_name(entry->name);
            }
        }
        return false;
    }

    /// A parameter's own `const` is no part of the function's type.
    Declared parameter(const DwarfEntry& declaration, Nesting nesting = Nesting::argument) {
        constexpr std::array wrappers{DwarfTag::const_type, DwarfTag::volatile_type,
                                      DwarfTag::restrict_type, DwarfTag::typedef_name};
        Declared param{.name = entry_name(declaration)};
        std::uint32_t position = declaration.type;
        for (int depth = 0; depth < max_type_depth; ++depth) {
            const DwarfEntry* entry = entry_at(position);
            if (entry == nullptr || std::ranges::count(wrappers, entry->tag) == 0) {
                break;
            }
            param.is_const = param.is_const || entry->tag == DwarfTag::const_type;
            param.is_volatile = param.is_volatile || entry->tag == DwarfTag::volatile_type;
            position = entry->type;
        }
        param.type = read(position, nesting).type;
        return param;
    }

    Built read(std::uint32_t position, Nesting nesting) {
        if (position == 0) {
            return {standard_type("void")};
        }
        const DwarfEntry* entry = entry_at(position);
        if (entry == nullptr || depth_ == max_type_depth) {
            return {};
        }
        // It stays unknown while it is being read, in case it contains itself.
        const auto [known, is_new] = built_.try_emplace({position, nesting});
        if (is_new) {
            ++depth_;
            Built built = build(*entry, nesting);
            --depth_;
            known->second = ++built.height > max_type_depth ? Built{} : std::move(built);
        }
        return known->second;
    }

    Built build(const DwarfEntry& entry, Nesting nesting) {
        switch (entry.tag) {
            case DwarfTag::base_type:
                return {base_type(entry)};
            case DwarfTag::unspecified_type:
                return {entry.name == "void" ? standard_type("void") : bare(Kind::unknown)};
            case DwarfTag::typedef_name:
            case DwarfTag::restrict_type:
                return read(entry.type, nesting);
            case DwarfTag::const_type:
            case DwarfTag::volatile_type:
                return qualified(entry, nesting);
            case DwarfTag::pointer_type:
            case DwarfTag::reference_type:
            case DwarfTag::rvalue_reference_type: {
                const auto [element, height] = read(entry.type, nesting_of_pointee(nesting));
                const char* sign = entry.tag == DwarfTag::pointer_type ? "*" : "&";
                Type pointer = *pointer_to(element, with_declarator(element->spelling, sign));
                pointer.is_to_typedef = has_own_typedef(entry.type);
                return {share(std::move(pointer)), height};
            }
            case DwarfTag::array_type:
                return array(entry, nesting);
            case DwarfTag::enumeration_type:
                return {enumeration(entry)};
            case DwarfTag::subroutine_type:
                return function(entry);
            case DwarfTag::structure_type:
            case DwarfTag::class_type:
            case DwarfTag::union_type:
                return record(entry, nesting);
            default:
                return {};
        }
    }

    Built qualified(const DwarfEntry& entry, Nesting nesting) {
        const auto [inner, height] = read(entry.type, nesting);
        const std::string word = entry.tag == DwarfTag::const_type ? "const" : "volatile";
        // A copy of a struct copies its list of members, which a few bytes of DWARF can ask for.
        copied_members_ += inner->members.size();
        if (copied_members_ > 8 * entries_.size()) {
            return {inner, height};
        }
        Type type = *inner;
        if (!type.spelling.empty()) {
            type.spelling = type.kind == Kind::pointer ? type.spelling + " " + word
                                                       : word + " " + type.spelling;
        }
        return {share(std::move(type)), height};
    }

    Built array(const DwarfEntry& entry, Nesting nesting) {
        Built built = read(entry.type, nesting);
        auto extents = children(entry, DwarfTag::subrange_type);
        std::ranges::reverse(extents);
        for (const DwarfEntry* extent : extents) {
            const std::size_t count = extent->count;
            if (++built.height > max_type_depth || built.type->size > UINT32_MAX) {
                return {};
            }
            built.type = share(
                {.kind = Kind::array,
                 .spelling = with_declarator(built.type->spelling, fmt::format("[{}]", count)),
                 .size = count * built.type->size,
                 .alignment = built.type->alignment,
                 .element = built.type});
        }
        return built;
    }

    /// Only spelled, and as `void (...)` if that cannot be done in a line.
    Built function(const DwarfEntry& entry) {
        constexpr std::size_t longest = 512;
        const std::string result = read(entry.type, Nesting::far_pointee).type->spelling;
        bool is_told = !result.empty() && result.find('(') == std::string::npos;
        std::string list;
        for (const DwarfEntry* child : children(entry, DwarfTag::formal_parameter)) {
            const std::string spelling = parameter(*child, Nesting::far_pointee).type->spelling;
            is_told = is_told && !spelling.empty() && list.size() + spelling.size() <= longest;
            list += is_told ? (list.empty() ? "" : ", ") + spelling : "";
        }
        return {
            share({Kind::function, is_told ? fmt::format("{} ({})", result, list) : "void (...)"})};
    }

    TypeRef enumeration(const DwarfEntry& entry) {
        if (!std::has_single_bit(entry.byte_size) || entry.byte_size > 16) {
            return bare(Kind::unknown);
        }
        // NVVM mangles the name of one in a scope, and does not give its underlying type.
        const std::string name = name_of(entry_name(entry)).substr(0, 512);
        if (const TypeRef known = standard_type(name); known && known->is_byte) {
            return known;
        }
        Type type{Kind::integer, name.empty() ? "enum" : name, entry.byte_size, entry.byte_size};
        type.tag = comparable(name);
        std::vector<Enumerator> enumerators;
        for (const DwarfEntry* child : children(entry, DwarfTag::enumerator)) {
            enumerators.push_back({enumerator_name(*child), child->value});
        }
        type.enumerators = std::make_shared<const std::vector<Enumerator>>(std::move(enumerators));
        if (entry.type != 0) {
            type.sign = read(entry.type, Nesting::far_pointee).type->sign;
        } else if (std::ranges::any_of(children(entry, DwarfTag::enumerator),
                                       &DwarfEntry::is_negative)) {
            type.sign = Sign::is_signed;
        }
        return share(std::move(type));
    }

    Built record(const DwarfEntry& entry, Nesting nesting) {
        const std::string name = record_name(entry);
        // The name has no scope, and only the libraries call a template `complex`.
        const TypeRef known = standard_type(name.starts_with("complex<") ? "std::" + name : name);
        if (known && known->size == entry.byte_size) {
            return {known};
        }
        const bool is_union = entry.tag == DwarfTag::union_type;
        const bool has_name = !name.empty();
        Type type{.kind = Kind::record,
                  .spelling = has_name ? name : std::string{is_union ? "union" : "struct"},
                  .size = entry.byte_size,
                  .tag = has_name ? name.substr(0, name.find('<')) : "",
                  .has_members = nesting != Nesting::far_pointee && entry.byte_size != 0,
                  .is_union = is_union};
        int height = 0;
        for (const DwarfEntry* child : children(entry, DwarfTag::member)) {
            if (!type.has_members || child->is_declaration) {
                continue;
            }
            const Built built = read(child->type, nesting_of_members(nesting));
            height = std::max(height, built.height);
            Member member = member_of(*child, built.type);
            // One member that is not understood leaves the struct known by its size alone.
            type.has_members = member.offset + member.type->size <= type.size &&
                               (member.type->size != 0 || member.type->kind == Kind::array);
            type.members.push_back(std::move(member));
        }
        if (!type.has_members) {
            type.members.clear();
        }
        return {share(std::move(type)), height};
    }

    static Member member_of(const DwarfEntry& entry, const TypeRef& type) {
        // NVVM makes a base class a member with a name of its own invention.
        const std::string name = entry.name.starts_with("__b_") ? "" : entry_name(entry);
        const std::size_t location = entry.location.value_or(0);
        if (entry.bit_size == 0) {
            return {name, location, type};
        }
        const std::size_t unit_end = 8 * (location + entry.byte_size);
        const std::size_t from_end = std::size_t{entry.bit_offset.value_or(0)} + entry.bit_size;
        const std::size_t first = entry.data_bit_offset ? *entry.data_bit_offset
                                                        : unit_end - std::min(from_end, unit_end);
        return {name, first / 8,
                share({.spelling = fmt::format("{} : {}", type->spelling, entry.bit_size),
                       .size = ((first % 8) + entry.bit_size + 7) / 8,
                       .element = type->enumerators ? type : nullptr,
                       .extent = entry.bit_size}),
                static_cast<unsigned>(first % 8)};
    }

    std::vector<DwarfEntry> entries_;
    std::map<std::pair<std::uint32_t, Nesting>, Built> built_;
    std::size_t copied_members_{0};
    int depth_{0};
};

}  // namespace

DebugInfo read_debug_info(const DwarfSections& sections, const Contents& contents) {
    TypeReader reader{sections};
    std::set<std::string_view> variables;
    for (const VariableRecord& variable : contents.variables) {
        variables.insert(variable.symbol);
    }
    DebugInfo info;
    for (const DwarfEntry& entry : reader.entries()) {
        const std::string_view symbol =
            entry.linkage_name.empty() ? entry.name : entry.linkage_name;
        if (entry.is_declaration || info.contains(symbol)) {
            continue;
        }
        if (entry.tag == DwarfTag::subprogram && contents.find(symbol) != nullptr) {
            info.emplace(symbol, reader.parameters(entry));
        } else if (entry.tag == DwarfTag::variable && variables.contains(symbol) &&
                   !entry.is_local) {
            info.emplace(symbol, reader.variable(entry));
        }
    }
    return info;
}

}  // namespace gantry::detail
// NOLINTEND(misc-no-recursion)
