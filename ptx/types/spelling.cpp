#include "ptx/types/spelling.hpp"

#include "ptx/text/characters.hpp"

#include <algorithm>
#include <vector>

namespace gantry::detail {

std::string_view without_last_group(std::string_view text, char open, char close) {
    if (!text.ends_with(close)) {
        return text;
    }
    int depth = 0;
    for (std::size_t i = text.size(); i-- > 0;) {
        depth += static_cast<int>(text[i] == close) - static_cast<int>(text[i] == open);
        if (depth == 0) {
            return text.substr(0, i);
        }
    }
    return text;
}

std::vector<std::string_view> list_items(std::string_view list) {
    std::vector<std::string_view> items;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i <= list.size(); ++i) {
        const char c = i == list.size() ? ',' : list[i];
        depth += bracket_change(c);
        if (c == ',' && depth == 0) {
            start = std::min(list.find_first_not_of(' ', start), i);
            items.push_back(list.substr(start, i - start));
            start = i + 1;
        }
    }
    return items;
}

std::string declared_as(std::string_view type, std::string_view name) {
    if (type.empty() || name.empty()) {
        return std::string{type}.append(name);
    }
    // What follows a name comes after the last template argument.
    const std::size_t from = type.rfind('>') + 1;
    const std::size_t inside = std::min(type.find("*)", from), type.find("&)", from));
    if (inside != std::string_view::npos) {
        return std::string{type}.insert(inside + 1, name);
    }
    const std::size_t array = type.find(" [", from);
    const std::size_t end = std::min({array, type.find(" : ", from), type.size()});
    return std::string{type.substr(0, end)}.append(" ").append(name).append(
        type.substr(end == array ? end + 1 : end));
}

std::string condensed(std::string_view text) {
    std::string packed;
    bool in_number = false;
    char previous = ' ';
    for (const char c : text) {
        in_number = is_identifier_char(previous) ? in_number : is_decimal_digit(c);
        const bool is_suffix = in_number && (c == 'u' || c == 'U' || c == 'l' || c == 'L');
        if (c != ' ' && !is_suffix) {
            packed += c;
        }
        previous = c;
    }
    return packed;
}

std::string without_anonymous_scopes(std::string_view text) {
    return replaced(replaced(text, "(anonymous namespace)::", ""), "{anonymous}::", "");
}

std::string comparable(std::string_view text) {
    std::string unscoped;
    std::vector<std::size_t> name_starts{0};  // of the name that is being read, in each bracket
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text.substr(i, 2) == "::") {
            unscoped.resize(name_starts.back());
            ++i;
            continue;
        }
        const char c = text[i];
        unscoped += c;
        if (c == '<' || c == '(') {
            name_starts.push_back(unscoped.size());
        } else if ((c == '>' || c == ')') && name_starts.size() > 1) {
            name_starts.pop_back();
        } else if (!is_identifier_char(c)) {
            name_starts.back() = unscoped.size();
        }
    }
    return condensed(replaced(unscoped, "long long", "long"));
}

}  // namespace gantry::detail
