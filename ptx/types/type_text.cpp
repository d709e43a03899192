#include "ptx/types/type_text.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/types/spelling.hpp"
#include "ptx/types/standard_types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

namespace gantry::detail {
namespace {

constexpr std::array<std::string_view, 4> qualifier_words{"const", "volatile", "__restrict__",
                                                          "restrict"};

/// The length of the qualifier that the text starts with, and of the space after it.
std::size_t leading_qualifier(std::string_view text) noexcept {
    for (const std::string_view word : qualifier_words) {
        if (text.starts_with(word) && text.size() > word.size() && text[word.size()] == ' ') {
            return word.size() + 1;
        }
    }
    return 0;
}

std::string_view without_trailing_qualifiers(std::string_view text) noexcept {
    for (;;) {
        text = text.substr(0, text.find_last_not_of(' ') + 1);
        const std::size_t space = text.rfind(' ');
        if (space == std::string_view::npos ||
            std::ranges::count(qualifier_words, text.substr(space + 1)) == 0) {
            return text;
        }
        text = text.substr(0, space);
    }
}

bool starts_declarator(std::string_view text) noexcept {
    const bool is_scope = text.starts_with("[abi:");
    return text.starts_with('*') || text.starts_with('&') || (text.starts_with('[') && !is_scope) ||
           text.starts_with("(*") || text.starts_with("(&") || text.starts_with(": ");
}

void add_qualifiers(Qualifiers& qualifiers, std::string_view words) {
    const auto has = [&](std::string_view word) { return words.find(word) != std::string::npos; };
    qualifiers.is_const = qualifiers.is_const || has("const");
    qualifiers.is_volatile = qualifiers.is_volatile || has("volatile");
    qualifiers.is_restrict = qualifiers.is_restrict || has("restrict");
}

std::optional<std::size_t> whole_number(std::string_view digits) {
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    return error == std::errc{} && end == digits.end() ? std::optional{number} : std::nullopt;
}

/// Wraps a type in the layers that a declarator describes, from the innermost out. The declarator
/// has no spaces.
class DeclaratorReader {
public:
    /// Nothing if it is no declarator, or has too many layers.
    std::optional<Type> read(Type core, std::string_view text) {
        type_ = std::move(core);
        if (text.starts_with(':')) {
            wrap(Kind::unknown).extent = whole_number(text.substr(1));
            return type_.extent ? std::optional{std::move(type_)} : std::nullopt;
        }
        // In `*(*)[4]`, the first star applies first, then the array, then what is in parentheses.
        while (!text.empty()) {
            read_pointers(text);
            const std::string_view inner = take_parentheses(text);
            if (!read_suffixes(text)) {
                return std::nullopt;
            }
            text = inner;
        }
        return std::move(type_);
    }

private:
    static constexpr std::size_t max_layers = 1024;

    Type& wrap(Kind kind) {
        ++layers_;
        type_ = {.kind = kind, .element = share(std::move(type_))};
        return type_;
    }

    void read_pointers(std::string_view& text) {
        while (text.find_first_of("*&") == 0 && layers_ < max_layers) {
            Type& pointer = wrap(Kind::pointer);
            pointer.size = pointer.alignment = 8;
            pointer.is_reference = text.starts_with('&');
            pointer.qualifiers.is_rvalue = text.starts_with("&&");
            text.remove_prefix(pointer.qualifiers.is_rvalue ? 2 : 1);
            const std::string_view words{text.begin(),
                                         std::ranges::find_if_not(text, is_identifier_char)};
            add_qualifiers(pointer.qualifiers, words);
            text.remove_prefix(words.size());
        }
    }

    /// The `*` of `(*)[4]`. A function's parameters are left where they are.
    static std::string_view take_parentheses(std::string_view& text) {
        if (!text.starts_with("(*") && !text.starts_with("(&")) {
            return {};
        }
        int depth = 0;
        for (std::size_t end = 0; end < text.size(); ++end) {
            depth += static_cast<int>(text[end] == '(') - static_cast<int>(text[end] == ')');
            if (depth == 0) {
                return std::exchange(text, text.substr(end + 1)).substr(1, end - 1);
            }
        }
        return {};
    }

    bool read_suffixes(std::string_view text) {
        // Extents may come before the parameters: the DWARF reader writes `void (*)[2](int)`.
        if (const std::size_t open = text.find('(');
            open != std::string_view::npos && layers_ < max_layers) {
            wrap(Kind::function);
            text = text.substr(0, open);
        }
        // The last extent is the innermost.
        while (text.ends_with(']') && layers_ < max_layers) {
            const std::size_t open = text.rfind('[');
            const std::string_view digits = text.substr(open + 1, text.size() - open - 2);
            wrap(Kind::array).extent = whole_number(digits);
            if (open == std::string_view::npos || (!digits.empty() && !type_.extent)) {
                return false;
            }
            text = text.substr(0, open);
        }
        return text.empty();
    }

    Type type_;
    std::size_t layers_{0};
};

Type type_spelled(std::string_view spelling) {
    const TypeText text{spelling};
    const TypeRef standard = standard_type(text.name);
    Type core = standard ? *standard : Type{Kind::named, std::string{text.name}};
    core.name = text.name;
    add_qualifiers(core.qualifiers, text.qualifiers);

    // A pointer's own qualifiers come last, even in `float (*)[4] const`.
    const std::string_view declarator = without_trailing_qualifiers(text.declarator);
    std::optional<Type> whole = DeclaratorReader{}.read(core, replaced(declarator, " ", ""));
    if (!whole) {
        const bool has_pointer = declarator.find_first_of("*&") != std::string_view::npos;
        whole = Type{.kind = has_pointer ? Kind::pointer : Kind::unknown,
                     .arguments = std::string{declarator},
                     .element = share(std::move(core))};
    }
    add_qualifiers(whole->qualifiers, text.declarator.substr(declarator.size()));
    return std::move(*whole);
}

}  // namespace

TypeText::TypeText(std::string_view spelling) noexcept {
    std::size_t start = 0;
    while (const std::size_t length = leading_qualifier(spelling.substr(start))) {
        start += length;
    }
    std::size_t end = start;
    for (int depth = 0; end < spelling.size(); ++end) {
        const char c = spelling[end];
        if (is_identifier_char(c)) {
            continue;
        }
        if (depth == 0 && starts_declarator(spelling.substr(end))) {
            break;
        }
        depth += bracket_change(c);
    }
    qualifiers = spelling.substr(0, start);
    name = without_trailing_qualifiers(spelling.substr(start, end - start));
    declarator = spelling.substr(end);
}

std::string bare_declarator(std::string_view declarator) {
    std::string text{declarator};
    if (text.size() > 1) {
        for (const std::string_view word : qualifier_words) {
            text = replaced(text, fmt::format(" {}", word), "");
        }
        text = replaced(replaced(text, " ", ""), "&&", "&");
    }
    return text;
}

std::string_view without_own_qualifiers(std::string_view spelling) {
    const TypeText text{spelling};
    return text.declarator.empty() ? text.name : without_trailing_qualifiers(spelling);
}

std::string_view unscoped(std::string_view name) {
    name = without_last_group(name, '<', '>');
    return name.substr(name.rfind(':') + 1);
}

bool is_complex(std::string_view name) {
    return unscoped(name) == "complex" &&
           standard_type(name.starts_with("complex<") ? fmt::format("std::{}", name)
                                                      : std::string{name});
}

TypeRef read_type(const StoredType& stored) {
    Type type = stored.spelling.empty() ? Type{stored.kind} : type_spelled(stored.spelling);
    type.spelling = stored.spelling;
    type.size = stored.size;
    type.definition = stored.definition;
    type.pointee_alignment = stored.pointee_alignment;
    if (!stored.resolved.empty()) {
        Type resolved = type_spelled(stored.resolved);
        resolved.spelling = stored.resolved;
        resolved.size = stored.size;
        resolved.definition = stored.definition.empty() ? core_of(type).name : stored.definition;
        type.resolved = share(std::move(resolved));
    }
    return share(std::move(type));
}

TypeRef StoredTypeReader::read(StoredType stored) {
    const auto [entry, is_new] = known_.try_emplace(std::move(stored));
    if (is_new) {
        entry->second = read_type(entry->first);
    }
    return entry->second;
}

const Type* definition_of(const Type& type, const Definitions& definitions) {
    if (type.spelling.empty()) {
        return nullptr;
    }
    const auto found =
        definitions.find(type.definition.empty() ? core_of(type).name : type.definition);
    return found == definitions.end() ? nullptr : &found->second;
}

bool is_function_pointer(const Type& type) noexcept {
    const Type* layer = &type;
    while (layer->kind != Kind::function && layer->element) {
        layer = layer->element.get();
    }
    return layer->kind == Kind::function;
}

}  // namespace gantry::detail
