#include "tools/workbench/arrays/npy.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <numeric>
#include <set>

namespace gantry::workbench {
namespace {

using detail::Kind;
using detail::Sign;

constexpr std::string_view npy_magic = "\x93NUMPY";

constexpr std::size_t max_record_bytes = std::size_t{1} << 26U;
constexpr std::size_t max_record_fields = std::size_t{1} << 18U;
constexpr std::size_t max_record_depth = 32;

std::optional<NumberFormat> element_of(char letter, std::size_t size) {
    const bool is_usual = std::has_single_bit(size) && size <= 8;
    const auto real = [](std::size_t bytes, bool is_complex) -> std::optional<NumberFormat> {
        if (bytes != 2 && bytes != 4 && bytes != 8 && bytes != sizeof(long double)) {
            return std::nullopt;
        }
        return NumberFormat{bytes > 8 ? Kind::long_double : Kind::floating, bytes, Sign::untold,
                            is_complex};
    };
    if ((letter == 'i' || letter == 'u') && is_usual) {
        return NumberFormat{Kind::integer, size,
                            letter == 'i' ? Sign::is_signed : Sign::is_unsigned};
    }
    if (letter == 'b' && size == 1) {
        return NumberFormat{Kind::boolean, 1, Sign::is_unsigned};
    }
    if (letter == 'V' && size != 0) {
        return NumberFormat{Kind::bytes, size};
    }
    if (letter == 'c' && size % 8 == 0) {
        return real(size / 2, true);
    }
    return letter == 'f' ? real(size, false) : std::nullopt;
}

/// `[1][0]`.
std::string index_text(const std::vector<std::size_t>& shape, std::size_t index) {
    std::string text;
    for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
        text.insert(0, fmt::format("[{}]", index % shape[axis]));
    }
    return text;
}

/// The header is a Python literal, of which NumPy writes only this much.
class NpyParser {
public:
    NpyParser(std::string_view text, std::string_view name) noexcept : rest_{text}, name_{name} {}

    Layout dictionary() {
        Layout layout{.is_typed = true};
        std::set<std::string_view> keys;
        expect("{");
        while (!takes("}")) {
            const std::string_view key = quoted();
            expect(":");
            if (key == "descr") {
                type(layout);
            } else if (key == "shape") {
                layout.shape = shape();
            } else if (key == "fortran_order") {
                layout.is_fortran = takes("True") || (expect("False"), false);
            } else {
                damaged(fmt::format("its header has the key '{}'", shown(key)));
            }
            if (!keys.insert(key).second) {
                damaged(fmt::format("its header has '{}' twice", key));
            }
            end_item("}");
        }
        if (keys.size() != 3 || !next().empty()) {
            damaged("its header is not just descr, fortran_order and shape");
        }
        return layout;
    }

    Record record() {
        Record whole;
        const std::string_view start = next();
        whole.bytes = fields(whole.fields, 0);
        whole.descr = start.substr(0, start.size() - rest_.size());
        if (whole.fields.empty()) {
            detail::fail(ErrorCode::bad_input, "{} is a structured array with no fields", name_);
        }
        return whole;
    }

    [[noreturn]] void damaged(std::string_view problem) const {
        detail::fail(ErrorCode::bad_input, "{} is a damaged .npy file: {}", name_, problem);
    }

private:
    static std::string shown(std::string_view text) {
        return detail::clean_text(text.substr(0, 40));
    }

    std::string_view next() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
        return rest_;
    }

    bool takes(std::string_view token) {
        const bool is_there = next().starts_with(token);
        rest_.remove_prefix(is_there ? token.size() : 0);
        return is_there;
    }

    void expect(std::string_view token) {
        if (!takes(token)) {
            damaged(fmt::format("its header lacks '{}' before '{}'", token, shown(rest_)));
        }
    }

    void end_item(std::string_view bracket) {
        if (!next().starts_with(bracket)) {
            expect(",");
        }
    }

    std::string_view quoted() {
        const std::string_view quote = next().starts_with('"') ? "\"" : "'";
        expect(quote);
        const std::string_view text = rest_.substr(0, rest_.find(quote));
        rest_.remove_prefix(text.size());
        expect(quote);
        return text;
    }

    std::vector<std::size_t> shape() {
        std::vector<std::size_t> extents;
        expect("(");
        while (!takes(")")) {
            const auto [end, error] =
                std::from_chars(rest_.begin(), rest_.end(), extents.emplace_back());
            if (error != std::errc{} || extents.size() > max_dimensions) {
                damaged(fmt::format("its shape is not at most {} counts", max_dimensions));
            }
            rest_ = {end, rest_.end()};
            takes("L");  // from Python 2
            end_item(")");
        }
        return extents;
    }

    void type(Layout& layout) {
        if (next().starts_with('[')) {
            layout.element = {Kind::bytes, layout.record.emplace(record()).bytes};
        } else {
            number(layout);
        }
    }

    [[nodiscard]] std::size_t times(std::size_t a, std::size_t b) const {
        if (b != 0 && a > max_record_bytes / b) {
            damaged(fmt::format("its element is past the limit of {} bytes", max_record_bytes));
        }
        return a * b;
    }

    /// A list of them, which starts at offset 0. It gives their bytes.
    // NOLINTNEXTLINE(misc-no-recursion)
    std::size_t fields(std::vector<Record::Field>& all, std::size_t depth) {
        if (depth == max_record_depth) {
            damaged(fmt::format("its fields are nested more than {} deep", max_record_depth));
        }
        std::size_t end = 0;
        expect("[");
        while (!takes("]")) {
            expect("(");
            end = times(end + field(all, end, depth), 1);
            expect(")");
            end_item("]");
        }
        return end;
    }

    /// A title may come before it.
    std::string field_name() {
        if (!takes("(")) {
            return std::string{quoted()};
        }
        quoted();
        expect(",");
        const std::string_view name = quoted();
        expect(")");
        return std::string{name};
    }

    /// Its name, its type and perhaps a shape. It gives its bytes.
    // NOLINTNEXTLINE(misc-no-recursion)
    std::size_t field(std::vector<Record::Field>& all, std::size_t offset, std::size_t depth) {
        const std::string name = field_name();
        expect(",");
        std::vector<Record::Field> inner;
        const bool is_struct = next().starts_with('[');
        Layout each;
        if (is_struct) {
            each.element.size = fields(inner, depth + 1);
        } else {
            number(each, true);
        }
        const std::size_t letters = each.count();
        each.shape = takes(",") ? shape() : std::vector<std::size_t>{};
        const std::size_t count =
            std::accumulate(each.shape.begin(), each.shape.end(), letters,
                            [this](std::size_t a, std::size_t b) { return times(a, b); });
        const std::size_t bytes = times(count, each.element.bytes());
        if (!is_struct && !name.empty()) {  // padding has no name
            NumberFormat part = each.element;
            part.is_complex = false;
            add_field(all, {name, offset, part, bytes / part.size, each.is_big_endian});
        }
        for (std::size_t i = 0; i < count && !inner.empty(); ++i) {
            const std::string index = each.shape.empty() ? "" : index_text(each.shape, i);
            for (Record::Field one : inner) {
                one.path = fmt::format("{}{}.{}", name, index, one.path);
                one.offset += offset + (i * each.element.size);
                add_field(all, std::move(one));
            }
        }
        return bytes;
    }

    void add_field(std::vector<Record::Field>& all, Record::Field field) {
        path_bytes_ += field.path.size();
        if (++field_count_ > max_record_fields || path_bytes_ > 64 * max_record_fields) {
            damaged(fmt::format("it has more than the limit of {} fields", max_record_fields));
        }
        all.push_back(std::move(field));
    }

    /// A field may be a text, which is then so many bytes.
    void number(Layout& layout, bool takes_text = false) {
        const std::string_view whole = quoted();
        const std::string_view code = whole.substr(whole.find_first_of("<>|=") == 0 ? 1 : 0);
        if (code.starts_with('O')) {
            detail::fail(ErrorCode::bad_input,
                         "{} holds pickled Python objects, which are never read; save an array of "
                         "numbers",
                         name_);
        }
        std::size_t size = 0;
        const bool has_size =
            !code.empty() && std::from_chars(code.begin() + 1, code.end(), size).ptr == code.end();
        if (has_size && takes_text && code.front() == 'S') {
            layout.shape = {size};
            return;
        }
        const auto element = has_size ? element_of(code.front(), size) : std::nullopt;
        if (!element) {
            detail::fail(ErrorCode::bad_input, "{} has the type '{}', which is not a number", name_,
                         shown(whole));
        }
        layout.element = *element;
        layout.is_big_endian = whole.starts_with('>') && !element->is_opaque();
    }

    std::string_view rest_;
    std::string_view name_;
    std::size_t field_count_{0};
    std::size_t path_bytes_{0};
};

char letter_of(const NumberFormat& element) {
    switch (element.kind) {
        case Kind::boolean:
            return 'b';
        case Kind::integer:
            if (element.bytes() > 8) {
                return 'V';
            }
            return element.sign == Sign::is_unsigned ? 'u' : 'i';
        case Kind::floating:
        case Kind::long_double:
            if (element.is_float8()) {
                return 'u';
            }
            return element.is_complex ? 'c' : 'f';
        default:
            return 'V';  // a bfloat16 too, as ml_dtypes saves it
    }
}

}  // namespace

bool starts_as_npy(std::string_view bytes) noexcept {
    return bytes.starts_with(npy_magic);
}

NpyHeader parse_npy_header(std::string_view start, std::string_view name) {
    const auto byte = [&](std::size_t at) -> std::size_t {
        if (at >= start.size()) {
            detail::fail(ErrorCode::bad_input, "{} is truncated: it ends in its header", name);
        }
        return static_cast<unsigned char>(start[at]);
    };
    const std::size_t version = byte(npy_magic.size());
    if (version == 0 || version > 3 || byte(7) != 0) {
        detail::fail(ErrorCode::bad_input,
                     "{} has version {}.{} of the .npy format; 1.0 to 3.0 are read", name, version,
                     byte(7));
    }
    const std::size_t text_start = version == 1 ? 10 : 12;
    std::size_t length = 0;
    for (std::size_t at = text_start; at-- > 8;) {
        length = (length << 8U) | byte(at);
    }
    if (text_start + length > max_npy_header_bytes) {
        detail::fail(ErrorCode::bad_input, "{} has a header of {} bytes, and the limit is {}", name,
                     length, max_npy_header_bytes);
    }
    byte(text_start + length - 1);
    NpyParser parser{start.substr(text_start, length), name};
    NpyHeader header{parser.dictionary(), text_start + length};
    if (header.layout.is_too_large()) {
        parser.damaged(fmt::format("its shape is past the limit of {} bytes", max_array_bytes));
    }
    return header;
}

NpyHeader checked_npy_header(std::string_view start, std::size_t size, std::string_view name) {
    if (!starts_as_npy(start)) {
        detail::fail(ErrorCode::bad_input,
                     "{} is not a .npy file: it does not start with \\x93NUMPY", name);
    }
    NpyHeader header = parse_npy_header(start, name);
    const Layout& layout = header.layout;
    if (const std::size_t rest = size - header.size; rest != layout.bytes()) {
        detail::fail(ErrorCode::bad_input, "{} {}: {} takes {} bytes, and it has {}", name,
                     rest < layout.bytes() ? "is truncated" : "has more than its array",
                     layout.text(), layout.bytes(), rest);
    }
    return header;
}

Record parse_npy_record(std::string_view descr, std::string_view name) {
    return NpyParser{descr, name}.record();
}

std::string npy_type_of(NumberFormat element, bool is_big_endian) {
    const char letter = letter_of(element);
    const char wide_order = is_big_endian ? '>' : '<';
    return fmt::format("{}{}{}", letter == 'V' || element.bytes() == 1 ? '|' : wide_order, letter,
                       element.bytes());
}

std::string npy_header(const Layout& layout) {
    std::string text = fmt::format(
        "{{'descr': {}, 'fortran_order': {}, 'shape': ({}{}), }}",
        layout.record ? layout.record->descr
                      : fmt::format("'{}'", npy_type_of(layout.element, layout.is_big_endian)),
        layout.is_fortran ? "True" : "False", fmt::join(layout.shape, ", "),
        layout.shape.size() == 1 ? "," : "");
    // Version 3 has UTF-8, and four bytes for the length. The data starts at a multiple of 64.
    const bool is_plain =
        text.size() < 65'000 &&
        (!detail::is_utf8(text) ||
         std::ranges::none_of(text, [](char c) { return static_cast<unsigned char>(c) >= 0x80; }));
    const std::size_t length_bytes = is_plain ? 2 : 4;
    text.append(63 - ((8 + length_bytes + text.size()) % 64), ' ').append(1, '\n');
    const auto length = std::bit_cast<std::array<char, 8>>(text.size());
    return fmt::format("{}{}{}{}{}", npy_magic, is_plain ? '\1' : '\3', '\0',
                       std::string_view{length.data(), length_bytes}, text);
}

}  // namespace gantry::workbench
