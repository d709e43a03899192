#pragma once

#include "ptx/text/characters.hpp"
#include "ptx/types/mangling/tree.hpp"

#include <initializer_list>

namespace gantry::detail::mangling {

/// A function for each rule of the ABI's grammar. Names, types and expressions each have a file.
class Parser {
public:
    /// Compilers differ on whether an `E` ends the scopes of `A::b` in an expression.
    enum class Scopes : unsigned char { closed, open };

    Parser(std::string_view mangled, std::deque<Node>& nodes, Scopes scopes)
        : rest_{mangled}, nodes_{&nodes}, scopes_{scopes} {}

    const Node* whole();

private:
    using Parts = std::vector<const Node*>;

    struct Operator {
        std::string_view code;
        std::string_view sign;
        int operands;
    };

    [[nodiscard]] char peek(std::size_t ahead = 0) const noexcept {
        return ahead < rest_.size() ? rest_[ahead] : '\0';
    }
    [[nodiscard]] bool at_digit() const noexcept { return is_decimal_digit(peek()); }
    bool take(std::string_view prefix) noexcept {
        // Most tries fail at the first character, which takes no call of memcmp.
        const bool found =
            (prefix.empty() || rest_.starts_with(prefix.front())) && rest_.starts_with(prefix);
        rest_.remove_prefix(found ? prefix.size() : 0);
        return found;
    }

    void expect(std::string_view prefix);
    std::size_t number();
    std::size_t ordinal();

    const Node* add(Node node);

    /// For parts that are parsed in the call. If one threw while a `Node` was being initialised
    /// inside `?:`, g++ 12 would destroy that node's members after the end of its life.
    const Node* join(Form form, std::initializer_list<const Node*> parts, std::string text = {});

    const Node* text(std::string_view text);
    const Node* sequence(std::initializer_list<const Node*> parts);
    const Node* remember(const Node* node);

    const Node* encoding();
    const Node* name(std::string* qualifiers = nullptr);
    const Node* nested_name(std::string* qualifiers);
    const Node* next_scope(const Node* scope);
    const Node* local_name(std::string* qualifiers);
    const Node* unqualified_name(const Node* scope = nullptr);
    const Node* untagged_name(const Node* scope);
    const Node* source_name();
    const Node* substitution();
    const Node* with_arguments(const Node* name);
    const Node* template_argument();

    const Node* type();
    const Node* builtin_type();
    const Node* compound_type();
    const Node* extended_type();
    const Node* function_type(std::string qualifiers);
    const Node* array_type();
    const Node* parameter_types();
    const Node* template_parameter();
    std::string cv_qualifiers();

    const Node* expression();
    const Node* keyword_expression();
    const Node* operation(const Operator& which);
    const Node* operand();
    const Node* expressions();
    const Node* literal();
    const Node* scoped_member();
    const Node* simple_id();
    const Operator* take_operator();

    std::string_view rest_;
    std::deque<Node>* nodes_;
    Scopes scopes_;
    Parts substitutions_;
    int depth_{0};
};

}  // namespace gantry::detail::mangling
