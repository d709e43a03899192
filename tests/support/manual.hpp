#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::test {

/// Such as "README.md" and "docs/abi.md".
std::vector<std::string> manual_pages();

struct Snippet {
    std::string page;
    std::size_t line;
    std::string code;
};

/// The fenced blocks of all pages that are marked so.
std::vector<Snippet> snippets_in(std::string_view language);

/// The one that has this phrase.
std::string snippet_with(std::string_view language, std::string_view phrase);

}  // namespace gantry::test
