#include "ptx/image/ptx_header.hpp"

#include "ptx/host/fail.hpp"

#include <algorithm>

namespace gantry::detail {
namespace {

void skip_past(std::string_view& text, std::string_view end) {
    const std::size_t at = text.find(end, 2);
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
}

/// Takes the next word from the front of `text`, after any blanks and comments.
std::string_view take_word(std::string_view& text) {
    for (;;) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
        if (text.starts_with("//")) {
            skip_past(text, "\n");
        } else if (text.starts_with("/*")) {
            skip_past(text, "*/");
        } else {
            break;
        }
    }
    const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n,/"));
    text.remove_prefix(word.size());
    return word;
}

}  // namespace

bool starts_as_ptx(std::string_view text) {
    return take_word(text) == ".version";
}

Arch read_ptx_target(std::string_view text, std::string_view file_name) {
    take_word(text);  // .version
    take_word(text);  // its number
    const bool has_target = take_word(text) == ".target";
    auto arch = parse_arch(take_word(text));
    if (!has_target || !arch) {
        fail(ErrorCode::bad_input,
             "{} is truncated or damaged: PTX needs a line like `.target sm_90` after `.version`",
             file_name);
    }
    arch->is_virtual = true;
    return *arch;
}

}  // namespace gantry::detail
