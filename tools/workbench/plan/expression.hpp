#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::workbench {

/// A number, or one of a scope's words, such as the type `float`. It fits two registers, since a
/// search may evaluate millions.
struct Term {
    std::int64_t number{0};  ///< or the word's index, or the bits of the real number
    bool is_word{false};
    bool is_real{false};

    static Term of_real(double value) noexcept {
        return {std::bit_cast<std::int64_t>(value), false, true};
    }
    [[nodiscard]] double real() const noexcept { return std::bit_cast<double>(number); }

    bool operator==(const Term&) const = default;
};

/// What names mean in an expression.
struct Scope {
    std::vector<std::string> names{};  ///< whose values are given to `evaluate`, in this order
    std::vector<std::string> words{};

    /// A word is added if it is new.
    Term term_for(const std::string& text);
};

std::optional<std::int64_t> whole_number(std::string_view text);

/// C's arithmetic, comparisons and logic on 64-bit integers. Words can only be equal or not. With
/// a real number, `+`, `-`, `*` and `/` give one.
class Expression {
public:
    using Evaluate = std::function<Term(std::span<const Term>)>;

    Expression(std::string text, const Scope& scope);

    /// Throws on overflow or a division by zero.
    [[nodiscard]] std::int64_t evaluate(std::span<const Term> values) const;

    /// The same for one that may give a word or a real number.
    [[nodiscard]] Term term(std::span<const Term> values) const;

    /// How many of the scope's names must have values.
    [[nodiscard]] std::size_t names_needed() const noexcept { return names_needed_; }

private:
    std::string text_;
    std::size_t names_needed_{0};
    Evaluate evaluate_;
};

}  // namespace gantry::workbench
