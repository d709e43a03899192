#include "tools/workbench/plan/words.hpp"

#include "ptx/os/access.hpp"
#include "ptx/signature/numbers.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <vector>

#include <gantry/unchecked.hpp>

namespace gantry::workbench {
namespace {

struct BufferKind {
    std::string_view prefix;
    Fill fill;
    bool is_output;
    std::string_view form;
};

constexpr std::array buffer_kinds{
    BufferKind{"in:", Fill::file, false, "in:FILE"},
    BufferKind{"inout:", Fill::file, true, "inout:FILE"},
    BufferKind{"out:", Fill::zeros, true, "out:FILE:COUNT"},
    BufferKind{"zeros:", Fill::zeros, false, "zeros:COUNT"},
    BufferKind{"iota:", Fill::iota, false, "iota:COUNT"},
    BufferKind{"random:", Fill::random, false, "random:COUNT"},
};

/// `1000` or `3x4`.
std::optional<std::vector<std::size_t>> parse_shape(std::string_view text) {
    std::vector<std::size_t> shape;
    for (const char* next = text.begin(); shape.size() + 1 < max_dimensions;) {
        const auto [end, error] = std::from_chars(next, text.end(), shape.emplace_back());
        if (error != std::errc{} || (end != text.end() && *end != 'x')) {
            break;
        }
        if (end == text.end()) {
            return shape;
        }
        next = end + 1;
    }
    return std::nullopt;
}

struct BufferParts {
    const BufferKind* kind;
    std::string_view file;
    std::string_view count{};
    std::optional<NumberFormat> element{};
};

/// From the end, since a path may have colons.
std::optional<BufferParts> parts_of_buffer(std::string_view text) {
    const auto* kind = std::ranges::find_if(
        buffer_kinds, [&](const BufferKind& one) { return text.starts_with(one.prefix); });
    if (kind == buffer_kinds.end()) {
        return std::nullopt;
    }
    BufferParts parts{kind, text.substr(kind->prefix.size())};
    std::string_view& rest = parts.file;
    const auto last_part = [&] { return rest.substr(rest.rfind(':') + 1); };
    const auto drop_last_part = [&] {
        rest.remove_suffix(std::min(last_part().size() + 1, rest.size()));
    };
    if (const auto number = detail::number_called(last_part()); number && last_part() != rest) {
        parts.element = number->format;
        drop_last_part();
    }
    if (kind->fill != Fill::file) {
        parts.count = last_part();
        drop_last_part();
    }
    return parts;
}

}  // namespace

Assignment parse_assignment(std::string_view word) {
    const std::string_view target = word.substr(0, word.find('='));
    const bool is_named =
        !target.empty() && target.size() < word.size() &&
        std::ranges::all_of(
            detail::replaced(target, "::", ""),
            [](char c) {
                return detail::is_identifier_char(c) || c == '.' || c == '[' || c == ']';
            });
    if (!is_named) {
        return {.value = std::string{word}};
    }
    const std::string_view name = target.substr(0, target.find_first_of(".[", 1));
    return {std::string{name}, std::string{target.substr(name.size())},
            std::string{word.substr(target.size() + 1)}};
}

std::optional<std::string_view> count_in_buffer(std::string_view text) {
    const auto parts = parts_of_buffer(text);
    return parts ? std::optional{parts->count} : std::nullopt;
}

std::optional<BufferWord> parse_buffer(std::string_view text) {
    const auto parts = parts_of_buffer(text);
    if (!parts) {
        return std::nullopt;
    }
    const BufferKind* kind = parts->kind;
    const auto shape = parse_shape(parts->count);
    BufferWord word{std::string{text},
                    kind->fill,
                    kind->is_output,
                    parse_array_name(parts->file),
                    shape.value_or(std::vector<std::size_t>{}),
                    parts->element};
    if ((word.fill != Fill::file && !shape) ||
        word.file.path.empty() == (word.fill == Fill::file || word.is_output)) {
        detail::fail(ErrorCode::bad_request,
                     "the argument '{}' is not {}, which may end in a type such as :f32{}",
                     detail::printable(text), kind->form,
                     word.fill == Fill::file
                         ? ""
                         : "; COUNT is as in 1000 or 30x40, or an expression over --size and -D");
    }
    return word;
}

std::vector<std::string> items_in_braces(std::string_view text) {
    std::vector<std::string> items =
        split_list(detail::replaced(detail::replaced(text, "{", ""), "}", ""), "");
    items.resize(items.size() == 1 && items.front().empty() ? 0 : items.size());
    return items;
}

std::vector<std::string> split_list(std::string_view text, std::string_view brackets) {
    std::vector<std::string> items(1);
    int depth = 0;
    for (const char c : text) {
        if (const std::size_t bracket = brackets.find(c); bracket != std::string_view::npos) {
            depth += bracket % 2 == 0 ? 1 : -1;
        }
        if (c == ',' && depth <= 0) {
            items.emplace_back();
        } else if (c != ' ' || !items.back().empty()) {
            items.back() += c;
        }
    }
    for (std::string& item : items) {
        item.resize(item.find_last_not_of(' ') + 1);
    }
    return items;
}

namespace {

using detail::ArgumentKind;
using detail::ArgumentType;
using detail::Kind;
using detail::NumberFormat;
using detail::Sign;

/// A number as it was written, in a type that holds it.
struct Literal {
    const ArgumentType* type;
    NumberFormat format;
    std::array<std::byte, 16> bytes{};
};

template <class T>
Literal literal_of(T value) {
    constexpr bool is_float = std::is_same_v<T, double>;
    constexpr bool is_signed = !std::is_same_v<T, __uint128_t>;
    static constexpr ArgumentType type{
        .kind = is_float ? ArgumentKind::floating : ArgumentKind::integer,
        .size = sizeof(T),
        .is_signed = is_signed,
        .is_literal = true};
    Literal literal{&type,
                    {is_float ? Kind::floating : Kind::integer, sizeof(T),
                     is_signed ? Sign::is_signed : Sign::is_unsigned}};
    std::copy_n(detail::address_of(value), sizeof(T), literal.bytes.begin());
    return literal;
}

std::optional<unsigned> digit_value(char c, unsigned base) {
    unsigned value = 0;
    const bool is_digit = std::from_chars(&c, &c + 1, value, 16).ec == std::errc{};
    return is_digit && value < base ? std::optional{value} : std::nullopt;
}

std::optional<Literal> parse_integer(std::string_view text) {
    const bool is_negative = text.starts_with('-');
    text.remove_prefix(is_negative ? 1 : 0);
    const unsigned base = text.starts_with("0x") || text.starts_with("0X") ? 16 : 10;
    text.remove_prefix(base == 16 ? 2 : 0);
    const __uint128_t most = is_negative ? __uint128_t{1} << 127U : ~__uint128_t{0};
    __uint128_t magnitude = 0;
    for (const char c : text) {
        const auto digit = digit_value(c, base);
        if (!digit || magnitude > (most - *digit) / base) {
            return std::nullopt;
        }
        magnitude = (magnitude * base) + *digit;
    }
    if (text.empty()) {
        return std::nullopt;
    }
    return is_negative ? literal_of(static_cast<__int128_t>(-magnitude)) : literal_of(magnitude);
}

std::optional<Literal> parse_float(std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc{} && end == text.end() ? std::optional{literal_of(value)}
                                                     : std::nullopt;
}

std::optional<Literal> parse_literal(std::string_view text, bool wants_float) {
    if (text == "true" || text == "false") {
        return literal_of(static_cast<__uint128_t>(text == "true"));
    }
    text.remove_prefix(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
    // As a float first, where that keeps the sign of -0.
    auto literal = wants_float ? parse_float(text) : parse_integer(text);
    if (!literal) {
        literal = wants_float ? parse_integer(text) : parse_float(text);
    }
    return literal;
}

[[noreturn]] void refuse_text(std::string_view text, std::string_view problem) {
    detail::fail(ErrorCode::bad_request, "the argument '{}' {}", detail::printable(text), problem);
}

std::vector<std::byte> number_bytes(std::string_view text, std::string_view digits,
                                    NumberFormat format) {
    const bool is_float = format.sign == Sign::untold;
    const auto literal = parse_literal(digits, is_float);
    if (!literal || (!is_float && literal->format.kind == Kind::floating)) {
        refuse_text(text, is_float ? "needs a number in the range of a double after its colon"
                                   : "needs a whole number after its colon");
    }
    std::vector<std::byte> bytes(format.size);
    if (!convert_number(literal->format, literal->bytes.data(), format, bytes.data())) {
        refuse_text(text, "does not fit in its own type");
    }
    return bytes;
}

std::vector<std::byte> hex_bytes(std::string_view text, std::string_view digits) {
    std::vector<std::byte> bytes;
    for (; !digits.empty(); digits.remove_prefix(2)) {
        const auto high = digit_value(digits[0], 16);
        const auto low = digits.size() > 1 ? digit_value(digits[1], 16) : std::nullopt;
        if (!high || !low) {
            refuse_text(text, "needs two hexadecimal digits for each byte");
        }
        bytes.push_back(static_cast<std::byte>((*high << 4U) | *low));
    }
    return bytes;
}

}  // namespace

Value parse_scalar(std::string_view text) {
    if (const auto literal = parse_literal(text, false)) {
        return detail::Access::make<Value>(
            detail::Argument{literal->bytes.data(), literal->format.size, literal->type});
    }
    const std::size_t colon = std::min(text.find(':'), text.size());
    const std::string_view name = text.substr(0, colon);
    const std::string_view rest = text.substr(std::min(colon + 1, text.size()));
    if (name == "hex") {
        return Value{unchecked(std::span<const std::byte>{hex_bytes(text, rest)})};
    }
    if (name == "ptr") {
        std::uint64_t address = 0;
        std::ranges::copy(number_bytes(text, rest, {Kind::integer, 8, Sign::is_unsigned}),
                          reinterpret_cast<std::byte*>(&address));
        return Value::pointer(address);
    }
    const auto prefix = detail::number_called(name);
    if (!prefix || !prefix->type) {
        refuse_text(text,
                    "is not a number, and starts with none of i8: i16: i32: i64: u8: u16: u32: "
                    "u64: f16: bf16: f32: f64: bool: ptr: hex:");
    }
    return Value::number(*prefix->type, number_bytes(text, rest, prefix->format));
}

}  // namespace gantry::workbench
