#include "tools/workbench/plan/expression.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace gantry::workbench {
namespace {

constexpr std::size_t max_expression_length = 1000;

/// Wide enough for any product, so that overflow is checked in one place.
using Wide = __int128_t;
using Values = std::span<const Term>;

struct Operator {
    std::string_view token;
    int precedence;
    Wide (*apply)(Wide, Wide);
};

struct NoValue : std::runtime_error {
    using std::runtime_error::runtime_error;
};

Wide divisor(Wide number) {
    return number != 0 ? number : throw NoValue{"divides by zero"};
}

Wide places(Wide number) {
    return number >= 0 && number < 64 ? number
                                      : throw NoValue{"shifts by less than 0 or more than 63"};
}

Wide truth(bool is_true) {
    return is_true ? 1 : 0;
}

/// The longer of two tokens that start alike comes first.
constexpr auto binary_operators = std::to_array<Operator>({
    {"||", 1, [](Wide a, Wide b) { return truth(a != 0 || b != 0); }},
    {"&&", 2, [](Wide a, Wide b) { return truth(a != 0 && b != 0); }},
    {"==", 3, [](Wide a, Wide b) { return truth(a == b); }},
    {"!=", 3, [](Wide a, Wide b) { return truth(a != b); }},
    {"<<", 5, [](Wide a, Wide b) { return a * (Wide{1} << places(b)); }},
    {">>", 5, [](Wide a, Wide b) { return a >> places(b); }},
    {"<=", 4, [](Wide a, Wide b) { return truth(a <= b); }},
    {">=", 4, [](Wide a, Wide b) { return truth(a >= b); }},
    {"<", 4, [](Wide a, Wide b) { return truth(a < b); }},
    {">", 4, [](Wide a, Wide b) { return truth(a > b); }},
    {"+", 6, [](Wide a, Wide b) { return a + b; }},
    {"-", 6, [](Wide a, Wide b) { return a - b; }},
    {"*", 7, [](Wide a, Wide b) { return a * b; }},
    {"/", 7, [](Wide a, Wide b) { return a / divisor(b); }},
    {"%", 7, [](Wide a, Wide b) { return a % divisor(b); }},
});

const Operator* operator_at(std::string_view text) {
    const auto* found = std::ranges::find_if(
        binary_operators, [&](const Operator& one) { return text.starts_with(one.token); });
    return found == binary_operators.end() ? nullptr : found;
}

std::int64_t number_of(Term term) {
    return term.is_word || term.is_real
               ? throw NoValue{"uses a value that is not a whole number as one"}
               : term.number;
}

Term with_real(char op, Term a, Term b) {
    const auto real_of = [](Term one) {
        return one.is_real ? one.real() : static_cast<double>(number_of(one));
    };
    const double x = real_of(a);
    const double y = real_of(b);
    const std::size_t which = std::string_view{"+-*/"}.find(op);
    if (which == std::string_view::npos) {
        throw NoValue{"uses a value that is not a whole number as one"};
    }
    const double result = std::array{x + y, x - y, x * y, x / y}.at(which);
    return Term::of_real(std::isfinite(result) ? result : throw NoValue{"has no finite value"});
}

Expression::Evaluate combined(const Operator& op, Expression::Evaluate left,
                              Expression::Evaluate right) {
    return [&op, left = std::move(left), right = std::move(right)](Values values) {
        const Term a = left(values);
        if ((op.token == "||" && number_of(a) != 0) || (op.token == "&&" && number_of(a) == 0)) {
            return Term{a.number != 0 ? 1 : 0};
        }
        const Term b = right(values);
        if (a.is_real || b.is_real) {
            return with_real(op.token.front(), a, b);
        }
        if (op.token == "==" || op.token == "!=") {
            return Term{static_cast<std::int64_t>(op.apply(truth(a == b), 1))};
        }
        const Wide result = op.apply(number_of(a), number_of(b));
        if (result < INT64_MIN || result > INT64_MAX) {
            throw NoValue{"overflows 64 bits"};
        }
        return Term{static_cast<std::int64_t>(result)};
    };
}

Expression::Evaluate constant(Term term) {
    return [term](Values /*values*/) { return term; };
}

// NOLINTBEGIN(misc-no-recursion): the text's length is limited
class ExpressionParser {
public:
    ExpressionParser(std::string_view text, const Scope& scope, std::size_t& names_needed) noexcept
        : rest_{text}, scope_{&scope}, names_needed_{&names_needed} {}

    Expression::Evaluate whole() {
        Expression::Evaluate result = binary(0);
        if (!next().empty()) {
            throw NoValue{fmt::format("cannot be read from '{}' on", detail::printable(rest_))};
        }
        return result;
    }

private:
    std::string_view next() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
        return rest_;
    }

    bool takes(char c) {
        const bool is_there = next().starts_with(c);
        rest_.remove_prefix(is_there ? 1 : 0);
        return is_there;
    }

    Expression::Evaluate binary(int above) {
        Expression::Evaluate left = unary();
        for (const Operator* op = nullptr;
             (op = operator_at(next())) != nullptr && op->precedence > above;) {
            rest_.remove_prefix(op->token.size());
            left = combined(*op, std::move(left), binary(op->precedence));
        }
        return left;
    }

    /// `-x` is `0 - x`, and `!x` is `0 == x`.
    Expression::Evaluate from_zero(std::string_view token) {
        return combined(*std::ranges::find(binary_operators, token, &Operator::token), constant({}),
                        unary());
    }

    Expression::Evaluate unary() {
        if (takes('-')) {
            return from_zero("-");
        }
        if (takes('!')) {
            return from_zero("==");
        }
        if (!takes('(')) {
            return operand();
        }
        Expression::Evaluate inner = binary(0);
        if (!takes(')')) {
            throw NoValue{"lacks a ')'"};
        }
        return inner;
    }

    Expression::Evaluate operand() {
        double real = 0;
        if (const std::string_view number{rest_.begin(),
                                          std::from_chars(rest_.begin(), rest_.end(), real).ptr};
            number.find_first_of(".eE") != std::string_view::npos) {
            rest_.remove_prefix(number.size());
            return constant(Term::of_real(real));
        }
        const std::string_view token{rest_.begin(),
                                     std::ranges::find_if_not(rest_, detail::is_identifier_char)};
        rest_.remove_prefix(token.size());
        const auto& [names, words] = *scope_;
        if (const auto name = std::ranges::find(names, token); name != names.end()) {
            const auto index = static_cast<std::size_t>(name - names.begin());
            *names_needed_ = std::max(*names_needed_, index + 1);
            return [index](Values values) { return values[index]; };
        }
        if (const auto number = whole_number(token)) {
            return constant({*number});
        }
        if (token.empty()) {
            throw NoValue{"lacks a number or a name"};
        }
        if (const auto word = std::ranges::find(words, token); word != words.end()) {
            return constant({word - words.begin(), true});
        }
        throw NoValue{fmt::format("has '{}', which is not a whole number{}{}",
                                  detail::printable(token), names.empty() ? "" : " or one of ",
                                  detail::first_few(names, ", "))};
    }

    std::string_view rest_;
    const Scope* scope_;
    std::size_t* names_needed_;
};
// NOLINTEND(misc-no-recursion)

[[noreturn]] void refuse_expression(std::string_view text, const NoValue& problem) {
    detail::fail(ErrorCode::bad_request, "the expression '{}' {}",
                 detail::printable(text.substr(0, max_expression_length)), problem.what());
}

}  // namespace

std::optional<std::int64_t> whole_number(std::string_view text) {
    if (text == "true" || text == "false") {
        return text == "true" ? 1 : 0;
    }
    const bool is_hex = text.starts_with("0x") && !text.starts_with("0x-");
    text.remove_prefix(is_hex ? 2 : 0);
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, is_hex ? 16 : 10);
    return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

Term Scope::term_for(const std::string& text) {
    if (const auto number = whole_number(text)) {
        return {*number};
    }
    const auto index = std::ranges::find(words, text) - words.begin();
    if (index == std::ssize(words)) {
        words.push_back(text);
    }
    return {index, true};
}

Expression::Expression(std::string text, const Scope& scope) : text_{std::move(text)} {
    try {
        if (text_.size() > max_expression_length) {
            throw NoValue{fmt::format("is longer than {} characters", max_expression_length)};
        }
        evaluate_ = ExpressionParser{text_, scope, names_needed_}.whole();
    } catch (const NoValue& problem) {
        refuse_expression(text_, problem);
    }
}

Term Expression::term(std::span<const Term> values) const {
    try {
        return evaluate_(values);
    } catch (const NoValue& problem) {
        refuse_expression(text_, problem);
    }
}

std::int64_t Expression::evaluate(std::span<const Term> values) const {
    try {
        return number_of(evaluate_(values));
    } catch (const NoValue& problem) {
        refuse_expression(text_, problem);
    }
}

}  // namespace gantry::workbench
