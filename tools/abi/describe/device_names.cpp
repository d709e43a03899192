#include "tools/abi/describe/device_names.hpp"

#include "ptx/compile/host_code/cpp_tokens.hpp"
#include "ptx/host/text_encoding.hpp"
#include "ptx/types/spelling.hpp"

namespace gantry::abi {
namespace {

using detail::take_cpp_token;
using Names = std::set<std::string, std::less<>>;

bool is_one_of(std::string_view token, std::string_view signs) {
    return token.size() == 1 && signs.find(token.front()) != std::string_view::npos;
}

/// Up to the end of the declaration, or the start of a function's body.
void take_declared_names(Names& names, std::string_view& code) {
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
        depth +=
            static_cast<int>(is_one_of(token, "([{")) - static_cast<int>(is_one_of(token, ")]}"));
    }
}

void add_names(Names& names, std::string_view code) {
    for (std::string_view token; !(token = take_cpp_token(code)).empty();) {
        if (token == "__device__") {
            take_declared_names(names, code);
        }
    }
}

}  // namespace

Names device_names_in(const detail::Job& job, std::span<const detail::Dependency> headers) {
    Names names;
    add_names(names, job.code);
    for (const detail::Dependency& header : headers) {
        if (header.root == detail::Root::working_folder && header.content) {
            const std::string bytes = look_for(header.root, header.path, job.surroundings).bytes;
            add_names(names, detail::decode(bytes).text);
        }
    }
    return names;
}

}  // namespace gantry::abi
