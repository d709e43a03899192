#include "ptx/types/type.hpp"

#include "ptx/os/process.hpp"
#include "ptx/text/wording.hpp"

#include <fmt/core.h>

#include <array>

namespace gantry::detail {

// NOLINTBEGIN(misc-no-recursion): every reader bounds the depth of its types
bool Member::operator==(const Member& other) const {
    return offset == other.offset && first_bit == other.first_bit && name == other.name &&
           (type == other.type || *type == *other.type);
}

bool Type::operator==(const Type& other) const {
    const bool has_same_enumerators = enumerators && other.enumerators
                                          ? *enumerators == *other.enumerators
                                          : enumerators == other.enumerators;
    const bool resolves_alike = resolved && other.resolved
                                    ? resolved->spelling == other.resolved->spelling
                                    : resolved == other.resolved;
    return resolves_alike && kind == other.kind && spelling == other.spelling &&
           size == other.size && alignment == other.alignment && definition == other.definition &&
           is_union == other.is_union && has_members == other.has_members && has_same_enumerators &&
           pointee_alignment == other.pointee_alignment && argument_types == other.argument_types &&
           members == other.members;
}
// NOLINTEND(misc-no-recursion)

TypeRef bare(Kind kind) {
    using Table = std::array<TypeRef, static_cast<std::size_t>(Kind::record) + 1>;
    static const Table& table = kept_for_good([] {
        auto* types = new Table;
        for (std::size_t i = 0; i < types->size(); ++i) {
            types->at(i) = share({static_cast<Kind>(i)});
        }
        return types;
    }());
    return table.at(static_cast<std::size_t>(kind));
}

TypeRef pointer_to(TypeRef element, std::string spelling) {
    return share({.kind = Kind::pointer,
                  .spelling = std::move(spelling),
                  .size = 8,
                  .alignment = 8,
                  .element = std::move(element)});
}

const Type& core_of(const Type& type) noexcept {
    const Type* core = &type;
    while (core->element) {
        core = core->element.get();
    }
    return *core;
}

bool is_indirect(const Type& type) noexcept {
    const Type* layer = &type;
    while (layer->kind != Kind::pointer && layer->element) {
        layer = layer->element.get();
    }
    return layer->kind == Kind::pointer;
}

bool is_integer(const Type& type) noexcept {
    return type.kind == Kind::integer || type.kind == Kind::boolean;
}

bool is_floating(const Type& type) noexcept {
    return type.kind == Kind::floating || type.kind == Kind::bfloat16;
}

std::string describe_type(const Type& type) {
    if (!type.spelling.empty()) {
        return printable(type.spelling);
    }
    switch (type.kind) {
        case Kind::not_pointer:
            return "value that is no pointer";
        case Kind::word:
            return "64-bit integer or pointer";
        case Kind::integer:
            return fmt::format("{}-bit integer", 8 * type.size);
        case Kind::floating:
            return fmt::format("{}-bit floating-point number", 8 * type.size);
        case Kind::pointer:
            return "pointer";
        case Kind::function:
            return "function";
        case Kind::array:
            return "array";
        case Kind::record:
            return "struct";
        default:
            return "value";
    }
}

std::string with_article(const Type& type) {
    const std::string noun = describe_type(type);
    const std::string_view sound = std::string_view{noun}.substr(noun.starts_with("__") ? 2 : 0);
    const bool is_vowel = sound.find_first_of("aeioAEIO8") == 0 ||
                          (sound.starts_with("un") && !sound.starts_with("uni"));
    return (is_vowel ? "an " : "a ") + noun;
}

}  // namespace gantry::detail
