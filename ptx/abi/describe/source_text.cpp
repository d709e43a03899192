#include "ptx/abi/describe/source_text.hpp"

#include "ptx/compile/host_code/cpp_tokens.hpp"
#include "ptx/compile/host_code/outline.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/text_encoding.hpp"
#include "ptx/types/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gantry::abi {
namespace {

using detail::NameSet;
using detail::one_line_of;
using detail::take_cpp_token;

bool is_one_of(std::string_view token, std::string_view signs) {
    return token.size() == 1 && signs.find(token.front()) != std::string_view::npos;
}

/// Adds the variables that a declaration declares. It stops at its end, or at a function's body.
void take_declared_names(NameSet& names, std::string_view& code) {
    std::string_view previous;
    bool is_initialiser = false;
    int depth = 0;
    for (std::string_view token; !(token = take_cpp_token(code)).empty(); previous = token) {
        if (depth == 0) {
            const bool follows_name = detail::is_identifier(previous);
            if (!is_initialiser && follows_name && is_one_of(token, "=[{,;")) {
                names.emplace(previous);
            }
            if (is_one_of(token, ";})") || (token == "{" && !is_initialiser)) {
                return;
            }
            is_initialiser = token == "=" || (is_initialiser && token != ",");
        }
        depth += detail::nesting_change(token);
    }
}

/// `__device__`, and the macros that expand to it.
NameSet device_marks_in(std::span<const std::string> texts) {
    std::multimap<std::string_view, std::string_view> macros_using;
    for (const std::string& text : texts) {
        for (const std::string_view directive : detail::directives_in(text)) {
            const std::vector<std::string_view> words = detail::words_of_directive(directive);
            for (std::size_t i = 2; i < words.size() && words[0] == "define"; ++i) {
                macros_using.emplace(words[i], words[1]);
            }
        }
    }
    NameSet marks{"__device__"};
    for (std::vector<std::string_view> waiting{"__device__"}; !waiting.empty();) {
        const auto [first, last] = macros_using.equal_range(waiting.back());
        waiting.pop_back();
        for (auto user = first; user != last; ++user) {
            if (marks.emplace(user->second).second) {
                waiting.push_back(user->second);
            }
        }
    }
    return marks;
}

void note_function(SourceNames& names, std::span<const OpenScope> scopes, Tokens statement) {
    std::string scope;
    for (const OpenScope& open : scopes.subspan(1)) {
        if (!open.is_namespace()) {
            if (open.head.empty() || open.head.back() != "\"C\"") {
                return;
            }
        } else if (const std::size_t words = open.head[0] == "inline" ? 2 : 1;
                   open.head.size() > words) {
            scope += one_line_of(open.head.subspan(words)) + "::";
        }
    }
    if (const std::string_view name = function_name(statement); !name.empty()) {
        names.functions[std::string{name}].insert(fmt::format("{}{}", scope, name));
    }
}

}  // namespace

std::vector<std::string> users_texts(const detail::Job& job,
                                     std::span<const detail::Dependency> headers) {
    std::vector<std::string> texts{job.code};
    for (const Header& define : job.defines) {
        texts.push_back(define.code);
    }
    for (const detail::Dependency& header : headers) {
        if (header.root == detail::Root::working_folder) {
            if (auto decoded = read_unchanged(header, job.header_search)) {
                texts.push_back(std::move(decoded->text));
            }
        }
    }
    return texts;
}

SourceNames names_in(std::span<const std::string> texts, std::span<const std::string> flags) {
    const auto has_align = [](std::string_view text) {
        return text.find("align") != std::string_view::npos;
    };
    const NameSet marks = device_marks_in(texts);
    SourceNames names{.may_align_typedefs = std::ranges::any_of(texts, has_align) ||
                                            std::ranges::any_of(flags, has_align)};
    for (std::string_view code : texts) {
        for_each_statement(code, [&](std::span<const OpenScope> scopes, Tokens statement) {
            note_function(names, scopes, statement);
        });
        names.may_point_to_members |= detail::condensed(code).find("::*") != std::string::npos;
        for (std::string_view token; !(token = take_cpp_token(code)).empty();) {
            if (marks.contains(token)) {
                take_declared_names(names.on_device, code);
            }
        }
    }
    return names;
}

}  // namespace gantry::abi
