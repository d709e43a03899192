#include "ptx/types/demangle.hpp"

#include "ptx/types/mangling/speller.hpp"
#include "ptx/types/spelling.hpp"
#include "ptx/types/standard_types.hpp"

#include <charconv>

namespace gantry::detail {
namespace {

using mangling::Bound;
using mangling::ConstPlace;
using mangling::Form;
using mangling::Node;
using mangling::Scope;
using mangling::Speller;
using mangling::Tree;
using mangling::Unreadable;

/// Relocatable code calls a static entity `__nv_static_<length>_<its file's id>_<symbol>`.
std::string_view without_file_id(std::string_view symbol) {
    constexpr std::string_view prefix = "__nv_static_";
    if (!symbol.starts_with(prefix)) {
        return symbol;
    }
    unsigned length = 0;
    const auto [end, error] = std::from_chars(symbol.begin() + prefix.size(), symbol.end(), length);
    const std::string_view rest{end, symbol.end()};
    const std::size_t skipped = std::size_t{length} + 2;
    return error == std::errc{} && skipped < rest.size() ? rest.substr(skipped) : symbol;
}

/// Gives `read` the symbol's tree, if it has one that can be read to the end.
template <class Read>
auto from_symbol(std::string_view symbol, ConstPlace place, const Read& read)
    -> std::optional<std::invoke_result_t<Read, const Node&, Speller&>> {
    symbol = without_file_id(symbol);
    if (!symbol.starts_with("_Z")) {
        return std::nullopt;
    }
    try {
        const Tree tree{symbol};
        Speller speller{symbol.size(), place};
        return read(tree.root(), speller);
    } catch (const Unreadable&) {
        return std::nullopt;
    }
}

std::string spelled_symbol(std::string_view symbol, ConstPlace place, bool with_parameters) {
    const auto spell = [&](const Node& root, Speller& speller) {
        if (root.form != Form::encoding) {
            return speller.spell(root, {});
        }
        std::string text = speller.spell(*root.parts[0], {});
        if (with_parameters) {
            const Scope scope{template_arguments_of(*root.parts[0])};
            text.append("(").append(speller.spell(*root.parts[1], scope)).append(")");
        }
        return text;
    };
    auto text = from_symbol(symbol, place, spell);
    // nvcc puts what has internal linkage into a scope that is named after its file.
    if (text && text->starts_with("_INTERNAL_") && text->find("::") != std::string::npos) {
        text->erase(0, text->find("::") + 2);
    }
    return text ? std::move(*text) : std::string{without_file_id(symbol)};
}

/// `typename Traits<T>::type` is mangled as it was written, and may stand for any type.
bool is_member_of_dependent(const Node& name) {
    const Node& plain = name.form == Form::template_id ? *name.parts[0] : name;
    return plain.form == Form::nested && plain.parts[0]->is_dependent;
}

void read_tag(Type& type, const Bound& name, Speller& speller) {
    Bound last = name;
    while (last.node->form == Form::nested || last.node->form == Form::local ||
           last.node->form == Form::template_id) {
        const bool is_template = last.node->form == Form::template_id;
        if (is_template && type.arguments.empty() && !last.node->parts[1]->is_unresolved) {
            type.arguments = comparable(speller.spell(*last.node->parts[1], last.scope));
        }
        last = speller.resolve(*last.node->parts[is_template ? 0 : 1], last.scope);
    }
    type.tag = speller.spell(*last.node, last.scope);
}

// NOLINTNEXTLINE(misc-no-recursion): spelling a type first shows that its depth is within bounds
TypeRef type_at(const Node& node, const Scope& scope, Speller& speller) {
    const Bound bound = speller.resolve(node, scope);
    const Node& found = *bound.node;
    Type type{.spelling = speller.spell(found, bound.scope)};
    const auto respelled = [&](const TypeRef& other) {
        if (other->spelling == type.spelling) {
            return other;
        }
        Type copy = *other;
        copy.spelling = std::move(type.spelling);
        return share(std::move(copy));
    };
    if (const TypeRef standard = standard_type(type.spelling)) {
        return respelled(standard);
    }
    switch (found.form) {
        case Form::qualified:
            return respelled(type_at(*found.parts[0], bound.scope, speller));
        case Form::pointer:
        case Form::reference:
            return pointer_to(type_at(*found.parts[0], bound.scope, speller),
                              std::move(type.spelling));
        case Form::array:
            type.kind = Kind::array;
            type.element = type_at(*found.parts[0], bound.scope, speller);
            type.size = type.element->size * found.parts[1]->index;
            type.alignment = type.element->alignment;
            break;
        case Form::function:
            type.kind = Kind::function;
            break;
        case Form::text:
        case Form::nested:
        case Form::local:
        case Form::template_id:
            if (!is_member_of_dependent(found)) {
                type.kind = Kind::named;
                read_tag(type, bound, speller);
            }
            break;
        default:
            break;
    }
    return share(std::move(type));
}

std::vector<TypeRef> types_in(const Node& list, const Scope& scope, Speller& speller) {
    std::vector<TypeRef> types;
    for (const Bound& element : speller.elements(list, scope)) {
        TypeRef& type = types.emplace_back(type_at(*element.node, element.scope, speller));
        if (element.node->is_unresolved) {
            Type marked = *type;
            marked.is_unresolved = true;
            type = share(std::move(marked));
        }
    }
    return types;
}

}  // namespace

std::string name_of(std::string_view symbol) {
    return spelled_symbol(symbol, ConstPlace::after, false);
}

std::string declaration_of(std::string_view symbol) {
    return spelled_symbol(symbol, ConstPlace::before, true);
}

std::string filtered_declaration_of(std::string_view symbol) {
    return spelled_symbol(symbol, ConstPlace::after, true);
}

std::optional<std::vector<TypeRef>> parameters_of(std::string_view symbol) {
    return from_symbol(symbol, ConstPlace::before, [](const Node& root, Speller& speller) {
        if (root.form != Form::encoding) {
            throw Unreadable{};
        }
        return types_in(*root.parts[1], {template_arguments_of(*root.parts[0])}, speller);
    });
}

std::optional<std::vector<TypeRef>> parameters_of_argument(std::string_view symbol) {
    return from_symbol(symbol, ConstPlace::before, [](const Node& root, Speller& speller) {
        const Node* arguments =
            root.form == Form::encoding ? template_arguments_of(*root.parts[0]) : nullptr;
        if (arguments == nullptr || arguments->parts.empty() ||
            arguments->parts[0]->form != Form::function) {
            throw Unreadable{};
        }
        return types_in(*arguments->parts[0]->parts[1], {}, speller);
    });
}

TypeRef pointee_in(std::string_view mangled) {
    try {
        const Tree tree{mangled};
        Speller speller{mangled.size(), ConstPlace::before};
        const auto types = tree.root().form == Form::function
                               ? types_in(*tree.root().parts[1], {}, speller)
                               : std::vector<TypeRef>{};
        return types.size() == 1 && types[0]->element ? types[0]->element : bare(Kind::unknown);
    } catch (const Unreadable&) {
        return bare(Kind::unknown);
    }
}

}  // namespace gantry::detail
