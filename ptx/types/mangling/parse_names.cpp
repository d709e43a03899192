#include "ptx/types/mangling/parser.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

// NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and DepthGuard bounds it
namespace gantry::detail::mangling {
namespace {

constexpr std::size_t max_mangled_bytes = std::size_t{1} << 16U;

/// The last identifier in a name, which its constructors are called by.
const Node* last_identifier(const Node* name) {
    while (name->form == Form::template_id || name->form == Form::nested) {
        name = name->parts[name->form == Form::nested ? 1 : 0];
    }
    return name;
}

}  // namespace

Tree::Tree(std::string_view mangled) {
    if (mangled.size() > max_mangled_bytes) {
        throw Unreadable{};
    }
    try {
        root_ = Parser{mangled, nodes_, Parser::Scopes::closed}.whole();
    } catch (const Unreadable&) {
        root_ = Parser{mangled, nodes_, Parser::Scopes::open}.whole();
    }
}

const Node* template_arguments_of(const Node& name) {
    const Node* last = &name;
    while (last->form == Form::local) {
        last = last->parts[1];
    }
    return last->form == Form::template_id ? last->parts[1] : nullptr;
}

const Node* Parser::whole() {
    const Node* root = take("_Z") ? encoding() : type();
    if (!rest_.empty()) {
        throw Unreadable{};
    }
    return root;
}

void Parser::expect(std::string_view prefix) {
    if (!take(prefix)) {
        throw Unreadable{};
    }
}

std::size_t Parser::number() {
    unsigned value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc{}) {
        throw Unreadable{};
    }
    rest_ = {end, rest_.end()};
    return value;
}

/// `_` is 0, `0_` is 1, and so on.
std::size_t Parser::ordinal() {
    const std::size_t value = at_digit() ? number() + 1 : 0;
    expect("_");
    return value;
}

const Node* Parser::add(Node node) {
    // The parameters in a function's encoding are that function's own, and already have values.
    node.is_dependent |=
        node.form != Form::encoding && std::ranges::any_of(node.parts, &Node::is_dependent);
    node.is_unresolved =
        node.is_dependent && (node.form == Form::nested || node.form == Form::sequence ||
                              std::ranges::any_of(node.parts, &Node::is_unresolved));
    return &nodes_->emplace_back(std::move(node));
}

const Node* Parser::join(Form form, std::initializer_list<const Node*> parts, std::string text) {
    return add({form, std::move(text), parts});
}

const Node* Parser::text(std::string_view text) {
    return add({Form::text, std::string{text}});
}

const Node* Parser::sequence(std::initializer_list<const Node*> parts) {
    return join(Form::sequence, parts);
}

const Node* Parser::remember(const Node* node) {
    return substitutions_.emplace_back(node);
}

const Node* Parser::encoding() {
    const DepthGuard guard{depth_};
    std::string qualifiers;
    const Node* entity = name(&qualifiers);
    if (rest_.empty() || peek() == 'E') {
        return entity;
    }
    // A constructor has no result, and shares the node of its name with its class.
    const Node* plain = entity->form == Form::template_id ? entity->parts[0] : entity;
    const bool is_constructor =
        plain->form == Form::nested && last_identifier(plain->parts[0]) == plain->parts[1];
    if (template_arguments_of(*entity) == nullptr || is_constructor) {
        return join(Form::encoding, {entity, parameter_types()}, qualifiers);
    }
    const Node* result = type();
    return join(Form::encoding, {entity, parameter_types(), result}, qualifiers);
}

const Node* Parser::name(std::string* qualifiers) {
    const DepthGuard guard{depth_};
    if (take("N")) {
        return nested_name(qualifiers);
    }
    if (take("Z")) {
        return local_name(qualifiers);
    }
    if (peek() == 'S' && peek(1) != 't') {
        return with_arguments(substitution());
    }
    const Node* plain =
        take("St") ? join(Form::nested, {text("std"), unqualified_name()}) : unqualified_name();
    return peek() == 'I' ? with_arguments(remember(plain)) : plain;
}

const Node* Parser::nested_name(std::string* qualifiers) {
    std::string found = cv_qualifiers();
    if (take("R") || take("O")) {
        found += found.empty() ? "&" : " &";
    }
    if (qualifiers != nullptr) {
        *qualifiers = std::move(found);
    }
    const Node* scope = nullptr;
    if (peek() == 'S') {
        scope = take("St") ? text("std") : substitution();
    }
    for (;;) {
        scope = next_scope(scope);
        if (take("E")) {
            return scope;
        }
        remember(scope);
    }
}

const Node* Parser::next_scope(const Node* scope) {
    if (scope != nullptr) {
        take("M");  // a lambda in the initialiser of this member follows
        return peek() == 'I' ? with_arguments(scope)
                             : join(Form::nested, {scope, unqualified_name(scope)});
    }
    if (peek() == 'T') {
        return template_parameter();
    }
    return peek() == 'D' ? extended_type() : unqualified_name();
}

const Node* Parser::local_name(std::string* qualifiers) {
    const Node* function = encoding();
    expect("E");
    const Node* entity = take("s") ? text("string literal") : name(qualifiers);
    // A number tells apart the entities of one name in a function.
    if (take("__")) {
        number();
        expect("_");
    } else if (peek() == '_' && is_decimal_digit(peek(1))) {
        rest_.remove_prefix(2);
    }
    return join(Form::local, {function, entity});
}

const Node* Parser::unqualified_name(const Node* scope) {
    take("L");  // static
    const Node* found = untagged_name(scope);
    while (take("B")) {
        found = sequence({found, text("[abi:"), source_name(), text("]")});
    }
    return found;
}

const Node* Parser::untagged_name(const Node* scope) {
    if (at_digit()) {
        return source_name();
    }
    if (take("Ut")) {
        return text("{unnamed type#" + std::to_string(ordinal() + 1) + "}");
    }
    if (take("Ul")) {
        const Node* parameters = parameter_types();
        expect("E");
        return add({.form = Form::lambda, .parts = {parameters}, .index = ordinal() + 1});
    }
    if (scope != nullptr && (take("C1") || take("C2") || take("C3") || take("C4"))) {
        return last_identifier(scope);
    }
    if (scope != nullptr && (take("D0") || take("D1") || take("D2") || take("D4"))) {
        return sequence({text("~"), last_identifier(scope)});
    }
    if (take("cv")) {
        return sequence({text("operator "), type()});
    }
    if (const Operator* found = take_operator()) {
        return text("operator" + std::string{found->sign});
    }
    throw Unreadable{};
}

const Node* Parser::source_name() {
    const std::size_t length = number();
    if (length == 0 || length > rest_.size()) {
        throw Unreadable{};
    }
    const std::string_view identifier = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return text(identifier.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : identifier);
}

const Node* Parser::substitution() {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 6> abbreviations{
        {{"Sa", "allocator"},
         {"Sb", "basic_string"},
         {"Ss", "string"},
         {"Si", "istream"},
         {"So", "ostream"},
         {"Sd", "iostream"}}};
    for (const auto& [code, meaning] : abbreviations) {
        if (take(code)) {
            return join(Form::nested, {text("std"), text(meaning)});
        }
    }
    expect("S");
    unsigned number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number, 36);
    const std::size_t index = error == std::errc{} ? std::size_t{number} + 1 : 0;
    if (error == std::errc{}) {
        rest_ = {end, rest_.end()};
    }
    expect("_");
    if (index >= substitutions_.size()) {
        throw Unreadable{};
    }
    return substitutions_[index];
}

const Node* Parser::with_arguments(const Node* name) {
    if (!take("I")) {
        return name;
    }
    Parts arguments;
    while (!take("E")) {
        arguments.push_back(template_argument());
    }
    return join(Form::template_id,
                {name, add({.form = Form::list, .parts = std::move(arguments)})});
}

const Node* Parser::template_argument() {
    const DepthGuard guard{depth_};
    // Clang gives the type of a value parameter before its argument.
    if (take("Tn")) {
        type();
        return template_argument();
    }
    if (take("X")) {
        const Node* value = expression();
        expect("E");
        return value;
    }
    if (take("J") || take("I")) {
        Parts elements;
        while (!take("E")) {
            elements.push_back(template_argument());
        }
        return add({.form = Form::pack, .parts = std::move(elements)});
    }
    return take("L") ? literal() : type();
}

}  // namespace gantry::detail::mangling
// NOLINTEND(misc-no-recursion)
