#pragma once

#include <string>
#include <string_view>
#include <vector>

/// C++ names as text, which compilers and people write in different ways.
namespace gantry::detail {

/// 1 for a bracket that opens in a name, -1 for one that closes, and otherwise 0.
constexpr int bracket_change(char c) noexcept {
    return static_cast<int>(c == '<' || c == '(' || c == '{') -
           static_cast<int>(c == '>' || c == ')' || c == '}');
}

/// Drops a balanced group, such as a parameter list, from the end of `text`.
std::string_view without_last_group(std::string_view text, char open, char close);

/// `a` and `Box<b, c>`, of `a, Box<b, c>`.
std::vector<std::string_view> list_items(std::string_view list);

/// Puts a name in its place in a type: `float (*rows)[4]`, `int flag : 3`. Either may be empty.
std::string declared_as(std::string_view type, std::string_view name);

/// Drops spaces, and the suffixes of numbers: `tile<16u, int>` gives `tile<16,int>`.
std::string condensed(std::string_view text);

/// Drops `(anonymous namespace)::`, which source cannot write.
std::string without_anonymous_scopes(std::string_view text);

/// Condensed, with no scope before any name, and `long` for `long long`. Two compilers give the
/// same for one type, wherever each has declared it.
std::string comparable(std::string_view text);

}  // namespace gantry::detail
