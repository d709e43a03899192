#include "ptx/syntax/ptx_tokens.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace gantry::detail {
namespace {

using Is = PtxToken::Is;

bool is_ptx_word_char(char c) noexcept {
    return is_identifier_char(c) || c == '$' || c == '%';
}

bool starts_with_digit(std::string_view text) noexcept {
    return !text.empty() && is_decimal_digit(text.front());
}

}  // namespace

PtxTokens::PtxTokens(std::string_view text, std::string_view file_name)
    : text_{text}, file_name_{file_name} {
    advance();
}

void PtxTokens::skip_blanks() {
    while (start_ < text_.size()) {
        const char c = text_[start_];
        if (c == ' ' || (c >= '\t' && c <= '\r') || c == '\x1a') {
            ++start_;
        } else if (c == '/' && text_.substr(start_, 2) == "//") {
            start_ = std::min(text_.find('\n', start_), text_.size());
        } else if (c == '/' && text_.substr(start_, 2) == "/*") {
            const std::size_t close = text_.find("*/", start_ + 2);
            if (close == std::string_view::npos) {
                refuse("this comment has no end");
            }
            start_ = close + 2;
        } else {
            return;
        }
    }
}

std::size_t PtxTokens::string_end() const {
    // Compilers escape a quote, but do not all escape the backslashes of a path that ends in one.
    std::size_t escaped_quote = 0;
    for (std::size_t at = start_ + 1; at < text_.size() && text_[at] != '\n'; ++at) {
        if (text_[at] == '"') {
            return at + 1;
        }
        if (text_.substr(at, 2) == "\\\"") {
            escaped_quote = ++at;
        } else if (text_.substr(at, 2) == "\\\\") {
            ++at;
        }
    }
    if (escaped_quote == 0) {
        refuse("this string has no end");
    }
    return escaped_quote + 1;
}

std::size_t PtxTokens::word_end(bool is_number) const {
    std::size_t end = start_ + 1;
    while (end < text_.size() &&
           (is_ptx_word_char(text_[end]) ||
            (is_number && text_[end] == '.' && starts_with_digit(text_.substr(end + 1))))) {
        ++end;
    }
    return end;
}

void PtxTokens::advance() {
    start_ += token_.text.size();
    skip_blanks();
    const std::string_view rest = text_.substr(start_);
    const auto up_to = [&](Is is, std::size_t end) { token_ = {is, rest.substr(0, end - start_)}; };
    if (rest.empty()) {
        token_ = {Is::end, rest};
    } else if (starts_with_digit(rest)) {
        up_to(Is::number, word_end(true));
    } else if (is_ptx_word_char(rest[0]) || rest[0] == '.') {
        up_to(rest[0] == '.' ? Is::directive : Is::name, word_end(false));
    } else if (rest[0] == '"') {
        up_to(Is::string, string_end());
    } else {
        up_to(Is::punctuation, start_ + 1);
    }
}

PtxToken PtxTokens::next() {
    if (at(Is::end)) {
        refuse("it ends in the middle of a declaration");
    }
    const PtxToken taken = token_;
    advance();
    return taken;
}

bool PtxTokens::take(std::string_view text) {
    const bool found = at(text);
    if (found) {
        advance();
    }
    return found;
}

void PtxTokens::expect(std::string_view text) {
    if (!take(text)) {
        refuse_as_not(fmt::format("`{}`", text));
    }
}

std::string_view PtxTokens::name(std::string_view of_what) {
    if (!at(Is::name)) {
        refuse_as_not(fmt::format("the name of {}", of_what));
    }
    return next().text;
}

std::uint64_t PtxTokens::integer(std::string_view what) {
    std::string_view digits = token_.text;
    digits.remove_suffix(digits.ends_with('U') ? 1 : 0);
    int base = digits.size() > 1 && digits[0] == '0' ? 8 : 10;
    if (base == 8 && std::string_view{"xXbB"}.find(digits[1]) != std::string_view::npos) {
        base = digits[1] == 'x' || digits[1] == 'X' ? 16 : 2;
        digits.remove_prefix(2);
    }
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
    if (error != std::errc{} || end != digits.end()) {
        refuse_as_not(what);
    }
    advance();
    return value;
}

void PtxTokens::skip_group() {
    const std::size_t opened_at = start_;
    const char open = token_.text.front();
    const char close = open == '(' ? ')' : '}';
    // Most of a file is passed over here, so only brackets, strings and comments become tokens.
    std::array<bool, 256> matters{};
    for (const char c : {open, close, '"', '/'}) {
        matters.at(static_cast<unsigned char>(c)) = true;
    }
    const auto is_next = [&](char c) { return matters.at(static_cast<unsigned char>(c)); };
    std::size_t depth = 0;
    do {
        if (at(Is::end)) {
            start_ = opened_at;
            refuse(fmt::format("this `{}` is not closed", open));
        }
        depth += token_.text.front() == open ? 1U : 0U;
        depth -= token_.text.front() == close ? 1U : 0U;
        if (depth != 0) {
            const auto* from = text_.begin() + start_ + std::exchange(token_, {}).text.size();
            start_ =
                static_cast<std::size_t>(std::find_if(from, text_.end(), is_next) - text_.begin());
        }
        advance();
    } while (depth != 0);
}

void PtxTokens::skip_line() {
    start_ = std::min(text_.find('\n', start_), text_.size());
    token_ = {};
    advance();
}

void PtxTokens::refuse(std::string_view problem) const {
    fail(ErrorCode::bad_input, "{}({}): the PTX is truncated or damaged: {}", file_name_,
         std::ranges::count(text_.substr(0, start_), '\n') + 1, problem);
}

void PtxTokens::refuse_as_not(std::string_view wanted) const {
    refuse(fmt::format(
        "{} should be here, and not {}", wanted,
        at(Is::end) ? "the end" : fmt::format("`{}`", printable(token_.text.substr(0, 40)))));
}

}  // namespace gantry::detail
