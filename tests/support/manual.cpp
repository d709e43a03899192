#include "tests/support/manual.hpp"

#include "tests/support/files.hpp"

#include <doctest/doctest.h>

#include <sstream>

namespace gantry::test {

std::vector<std::string> manual_pages() {
    std::vector<std::string> pages{"README.md", "CONTRIBUTING.md"};
    for (const auto& page : std::filesystem::directory_iterator{project_file("docs")}) {
        pages.push_back("docs" / page.path().filename());
    }
    return pages;
}

std::vector<Snippet> snippets_in(std::string_view language) {
    std::vector<Snippet> snippets;
    for (const std::string& page : manual_pages()) {
        std::istringstream lines{contents_of(project_file(page))};
        std::size_t number = 1;
        bool is_inside = false;
        for (std::string line; std::getline(lines, line); ++number) {
            if (line.starts_with("```")) {
                is_inside = line.substr(3) == language;
                if (is_inside) {
                    snippets.push_back({page, number + 1, ""});
                }
            } else if (is_inside) {
                snippets.back().code += line + '\n';
            }
        }
    }
    REQUIRE_FALSE(snippets.empty());
    return snippets;
}

std::string snippet_with(std::string_view language, std::string_view phrase) {
    std::vector<Snippet> found = snippets_in(language);
    std::erase_if(found,
                  [&](const Snippet& one) { return one.code.find(phrase) == std::string::npos; });
    REQUIRE(found.size() == 1);
    return found.front().code;
}

}  // namespace gantry::test
