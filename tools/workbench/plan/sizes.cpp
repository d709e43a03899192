#include "tools/workbench/plan/sizes.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/plan/words.hpp"

#include <set>

namespace gantry::workbench {
namespace {

using detail::printable;

constexpr std::size_t max_values = 10'000;

/// What is no range is one value.
void add_values(const std::string& item, std::vector<std::string>& values) {
    const std::size_t dots = item.find("..");
    const auto first = whole_number(std::string_view{item}.substr(0, dots));
    if (dots == std::string::npos || !first) {
        values.push_back(item);
        return;
    }
    const std::string rest = item.substr(dots + 2);
    const std::size_t mark = rest.find_first_of("+*");
    const bool multiplies = mark != std::string::npos && rest[mark] == '*';
    const auto last = whole_number(rest.substr(0, mark));
    const auto step = mark == std::string::npos ? 1 : whole_number(rest.substr(mark + 1));
    if (!last || !step || *last < *first || *step < (multiplies ? 2 : 1) ||
        (multiplies && *first < 1)) {
        detail::fail(ErrorCode::bad_request,
                     "'{}' is not a rising range such as 1..8, 32..256+32 or 32..1024*2",
                     printable(item));
    }
    for (__int128_t value = *first; value <= *last && values.size() <= max_values;
         value = multiplies ? value * *step : value + *step) {
        values.push_back(std::to_string(static_cast<std::int64_t>(value)));
    }
}

/// Those of one flag.
std::vector<Size> sizes_in(const std::string& word) {
    const std::string head = word.substr(0, word.find('='));
    const std::vector<std::string> names = split_list(head, "");
    std::vector<Size> sizes;
    for (const std::string& value : values_in(word.substr(head.size() + 1), head)) {
        const std::vector<std::string> numbers =
            names.size() == 1 ? std::vector{value}
                              : split_list(detail::replaced(value, "x", ","), "");
        Size& size = sizes.emplace_back();
        for (std::size_t i = 0; i < names.size(); ++i) {
            const std::int64_t number =
                numbers.size() == names.size() ? whole_number(numbers[i]).value_or(-1) : -1;
            if (number < 0 || !detail::is_identifier(names[i]) || !detail::is_utf8(names[i])) {
                detail::fail(ErrorCode::bad_request,
                             "--size takes names and whole numbers, as in N=1024,4096 or "
                             "ROWS,COLS=8x16,32x64, not '{}'",
                             printable(word));
            }
            size.push_back({names[i], std::to_string(number)});
        }
    }
    return sizes;
}

class WordResolver {
public:
    explicit WordResolver(const Constants& constants) noexcept : constants_{&constants} {}

    /// `NAME=VALUE`, or a value.
    [[nodiscard]] std::string assignment(const std::string& word) const {
        const std::string given = parse_assignment(word).value;
        const std::string text = given.find(':') == std::string::npos ? given : with_names(given);
        std::string resolved = word.substr(0, word.size() - given.size());
        if (!text.starts_with('{') || !text.ends_with('}')) {
            return resolved + value(text);
        }
        std::vector<std::string> items =
            split_list(detail::replaced(detail::replaced(text, "{", ""), "}", ""), "()");
        std::ranges::transform(items, items.begin(),
                               [&](const std::string& item) { return value(item); });
        return fmt::format("{}{{{}}}", resolved, detail::joined(items, ", "));
    }

    [[nodiscard]] std::string with_names(std::string text) const {
        for (const std::string& name : constants_->scope.names) {
            if (const std::string mark = fmt::format("{{{}}}", name);
                text.find(mark) != std::string::npos) {
                text = detail::replaced(text, mark, evaluated(name));
            }
        }
        return text;
    }

private:
    [[nodiscard]] bool is_name(std::string_view token) const {
        return std::ranges::count(constants_->scope.names, token) != 0;
    }

    [[nodiscard]] std::string evaluated(const std::string& text) const {
        const Term term = Expression{text, constants_->scope}.term(constants_->values);
        if (term.is_real) {
            return fmt::format("{:#}", term.real());
        }
        return term.is_word ? constants_->scope.words.at(static_cast<std::size_t>(term.number))
                            : std::to_string(term.number);
    }

    /// Calls `change` on each run of the characters of a name.
    template <class Change>
    static std::string with_tokens(std::string_view text, const Change& change) {
        std::string changed;
        while (!text.empty()) {
            const std::string token{text.begin(),
                                    std::ranges::find_if_not(text, detail::is_identifier_char)};
            changed += token.empty() ? std::string(1, text.front()) : change(token);
            text.remove_prefix(std::max<std::size_t>(token.size(), 1));
        }
        return changed;
    }

    /// Anything else is left for the message about what is no number.
    [[nodiscard]] bool is_expression(std::string_view text) const {
        const bool has_name = with_tokens(text, [&](const std::string& token) {
                                  return is_name(token) ? "" : token;
                              }) != text;
        const bool is_arithmetic =
            text.find_first_not_of("0123456789. ()+-*/%<>") == std::string_view::npos &&
            text.find_first_of("(+-*/%<>", 1) != std::string_view::npos;
        return has_name || is_arithmetic;
    }

    /// `ROWSxCOLS` is `ROWS,COLS`, unless it is a name.
    [[nodiscard]] std::string with_commas(std::string_view count) const {
        return with_tokens(count, [&](const std::string& token) {
            const std::string apart = detail::replaced(token, "x", ",");
            const bool is_shape =
                std::ranges::all_of(split_list(apart, ""), [&](const std::string& part) {
                    return part.empty() || is_name(part) || whole_number(part);
                });
            return is_shape && !is_name(token) ? apart : token;
        });
    }

    [[nodiscard]] std::string buffer(const std::string& word, std::string_view count) const {
        const std::string list = with_commas(count);
        if (!is_expression(detail::replaced(list, ",", " "))) {
            return word;
        }
        std::vector<std::string> extents = split_list(list, "()");
        for (std::string& extent : extents) {
            const std::int64_t number =
                Expression{extent, constants_->scope}.evaluate(constants_->values);
            if (number < 0) {
                detail::fail(ErrorCode::bad_request, "the count in '{}' is {}", printable(word),
                             number);
            }
            extent = std::to_string(number);
        }
        return std::string{word}.replace(static_cast<std::size_t>(count.data() - word.data()),
                                         count.size(), detail::joined(extents, "x"));
    }

    [[nodiscard]] std::string value(const std::string& word) const {
        if (const auto count = count_in_buffer(word)) {
            return count->empty() ? word : buffer(word, *count);
        }
        const std::size_t start = word.find(':') + 1;
        const bool is_typed = start == 0 || detail::number_called(word.substr(0, start - 1));
        return is_typed && is_expression(word.substr(start))
                   ? word.substr(0, start) + evaluated(word.substr(start))
                   : word;
    }

    const Constants* constants_;
};

}  // namespace

std::vector<std::string> values_in(std::string_view list, std::string_view name) {
    std::vector<std::string> values;
    for (const std::string& item : split_list(list, "()<>{}[]")) {
        add_values(item, values);
    }
    const auto refuse = [&](std::string_view problem) {
        detail::fail(ErrorCode::bad_request, "{} has {}", printable(name), problem);
    };
    if (values.size() > max_values) {
        refuse(fmt::format("more than {} values", max_values));
    }
    std::set<std::string_view> seen;
    for (const std::string& value : values) {
        if (value.empty() || value != detail::clean_text(value)) {
            refuse("a value that is empty, or not one line of UTF-8");
        }
        if (!seen.insert(value).second) {
            refuse(fmt::format("the value {} twice", value));
        }
    }
    return values;
}

Sizes::Sizes(std::span<const std::string> words) {
    for (const std::string& word : words) {
        if (word.find('=') == std::string::npos) {
            problem_size = word;
            continue;
        }
        const std::vector<Size> own = sizes_in(word);
        if (all.size() * own.size() > max_values) {
            detail::fail(ErrorCode::bad_request, "there are more than {} sizes", max_values);
        }
        for (const Size& earlier : std::exchange(all, {})) {
            for (const Size& more : own) {
                std::ranges::copy(more, std::back_inserter(all.emplace_back(earlier)));
            }
        }
    }
}

std::string size_text(const Size& size) {
    std::vector<std::string> parts(size.size());
    std::ranges::transform(size, parts.begin(),
                           [](const Define& one) { return one.name + '=' + one.value; });
    return printable(detail::joined(parts, " "));
}

Constants::Constants(const std::vector<Define>& defines, const Size& size) {
    for (const auto* list : {&defines, &size}) {
        for (const auto& [name, value] : *list) {
            if (list == &size && std::ranges::count(scope.names, name) != 0) {
                detail::fail(ErrorCode::bad_request, "{} is given twice, by -D or --size", name);
            }
            scope.names.push_back(name);
            values.push_back(scope.term_for(value));
        }
    }
}

PlanWords with_values(PlanWords words, const Constants& constants) {
    const WordResolver resolver{constants};
    for (auto* list : {&words.arguments, &words.variables}) {
        for (std::string& word : *list) {
            word = resolver.assignment(word);
        }
    }
    for (std::string& word : words.references) {
        word = resolver.with_names(word);
    }
    return words;
}

}  // namespace gantry::workbench
