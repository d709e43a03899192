#include "ptx/signature/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>

namespace gantry::detail {
namespace {

using Wide = __uint128_t;

/// `magnitude · 2^exponent`. Every number passes through this, so it is rounded only once.
struct Exact {
    enum class Is : unsigned char { finite, infinite, not_a_number };

    bool is_negative{false};
    Wide magnitude{0};
    int exponent{0};
    Is is{Is::finite};
};

struct FloatLayout {
    int fraction_bits;
    int exponent_bits;
    bool has_infinity{true};

    /// With none, the one NaN.
    [[nodiscard]] Wide infinity() const noexcept {
        return has_infinity ? ((Wide{1} << exponent_bits) - 1) << fraction_bits : sign_bit() - 1;
    }
    [[nodiscard]] Wide sign_bit() const noexcept {
        return Wide{1} << (fraction_bits + exponent_bits);
    }
    /// The exponent of the smallest value above zero.
    [[nodiscard]] int least_place() const noexcept {
        return 2 - (1 << (exponent_bits - 1)) - fraction_bits;
    }
};

std::optional<FloatLayout> float_layout(NumberFormat format) noexcept {
    if (format.kind == Kind::bfloat16) {
        return FloatLayout{7, 8};
    }
    if (format.kind != Kind::floating) {
        return std::nullopt;
    }
    if (format.size == 1) {
        return format.is_e5m2 ? FloatLayout{2, 5} : FloatLayout{3, 4, false};
    }
    if (format.size == 2) {
        return FloatLayout{10, 5};
    }
    return format.size == 4 ? FloatLayout{23, 8} : FloatLayout{52, 11};
}

Exact decode_number(NumberFormat format, const std::byte* value) noexcept {
    Wide bits = 0;
    copy_value(reinterpret_cast<std::byte*>(&bits), value, format.size);
    const Wide top_bit = Wide{0x80} << (8 * (std::max<std::size_t>(format.size, 1) - 1));
    const bool has_top_bit = (bits & top_bit) != 0;
    const auto layout = float_layout(format);
    if (!layout) {
        const bool is_negative = has_top_bit && format.sign == Sign::is_signed;
        return {is_negative, is_negative ? (top_bit << 1U) - bits : bits};
    }
    bits &= ~top_bit;
    if (bits >= layout->infinity()) {
        return {has_top_bit, 0, 0,
                bits == layout->infinity() && layout->has_infinity ? Exact::Is::infinite
                                                                   : Exact::Is::not_a_number};
    }
    // A normal number's leading one stands in for the lowest step of its exponent.
    const int steps = std::max(static_cast<int>(bits >> layout->fraction_bits) - 1, 0);
    return {has_top_bit, bits - (static_cast<Wide>(steps) << layout->fraction_bits),
            layout->least_place() + steps};
}

int width_of(Wide value) noexcept {
    const auto high = static_cast<std::uint64_t>(value >> 64U);
    return high != 0 ? 128 - std::countl_zero(high)
                     : 64 - std::countl_zero(static_cast<std::uint64_t>(value));
}

Wide rounded_down_by(Wide value, int places) noexcept {
    if (places <= 0) {
        return value << -places;
    }
    if (places > 127) {
        return 0;  // only a float is shifted this far, and it has at most 53 bits
    }
    const Wide kept = value >> places;
    const Wide dropped = value - (kept << places);
    const Wide half = Wide{1} << (places - 1);
    return kept + static_cast<Wide>(dropped > half || (dropped == half && (kept & 1U) != 0));
}

std::optional<Wide> encode_float(const Exact& number, FloatLayout layout) noexcept {
    const Wide sign = number.is_negative ? layout.sign_bit() : 0;
    if (number.is != Exact::Is::finite) {
        const Wide quiet = Wide{1} << (layout.fraction_bits - 1);
        return sign | layout.infinity() | (number.is == Exact::Is::infinite ? 0 : quiet);
    }
    if (number.magnitude == 0) {
        return sign;
    }
    const int place =
        std::max(number.exponent + width_of(number.magnitude) - 1 - layout.fraction_bits,
                 layout.least_place());
    const Wide bits = (static_cast<Wide>(place - layout.least_place()) << layout.fraction_bits) +
                      rounded_down_by(number.magnitude, place - number.exponent);
    return bits < layout.infinity() ? std::optional{sign | bits} : std::nullopt;
}

std::optional<Wide> encode_integer(const Exact& number, NumberFormat to) noexcept {
    const int bits = to.kind == Kind::boolean ? 1 : static_cast<int>(8 * to.size);
    const bool fits =
        number.is_negative
            ? to.sign != Sign::is_unsigned && width_of(number.magnitude - 1) < bits
            : width_of(number.magnitude) <= bits - (to.sign == Sign::is_signed ? 1 : 0);
    if (!fits) {
        return std::nullopt;
    }
    return number.is_negative ? -number.magnitude : number.magnitude;
}

std::optional<Wide> encode_number(const Exact& number, NumberFormat to) noexcept {
    const auto layout = float_layout(to);
    return layout ? encode_float(number, *layout) : encode_integer(number, to);
}

bool store_number(const std::optional<Wide>& bits, NumberFormat to, std::byte* place) noexcept {
    if (bits) {
        copy_value(place, reinterpret_cast<const std::byte*>(&*bits), to.size);
    }
    return bits.has_value();
}

}  // namespace

NumberFormat NumberFormat::unit() const noexcept {
    return is_opaque() ? NumberFormat{Kind::integer, 1, Sign::is_unsigned}
                       : NumberFormat{kind, size, sign, false, is_e5m2};
}

std::string NumberFormat::name() const {
    if (is_float8()) {
        return is_e5m2 ? "float8_e5m2" : "float8_e4m3fn";
    }
    switch (kind) {
        case Kind::boolean:
            return "bool";
        case Kind::bfloat16:
            return "bfloat16";
        case Kind::integer:
            return fmt::format("{}int{}", sign == Sign::is_unsigned ? "u" : "", 8 * bytes());
        case Kind::bytes:
            return fmt::format("void{}", 8 * bytes());
        default:
            return fmt::format("{}{}", is_complex ? "complex" : "float", 8 * bytes());
    }
}

std::optional<NamedNumber> number_called(std::string_view name) {
    constexpr auto numbers = std::to_array<NamedNumber>({
        {"i8", {Kind::integer, 1, Sign::is_signed}, NumberType::i8},
        {"i16", {Kind::integer, 2, Sign::is_signed}, NumberType::i16},
        {"i32", {Kind::integer, 4, Sign::is_signed}, NumberType::i32},
        {"i64", {Kind::integer, 8, Sign::is_signed}, NumberType::i64},
        {"u8", {Kind::integer, 1, Sign::is_unsigned}, NumberType::u8},
        {"u16", {Kind::integer, 2, Sign::is_unsigned}, NumberType::u16},
        {"u32", {Kind::integer, 4, Sign::is_unsigned}, NumberType::u32},
        {"u64", {Kind::integer, 8, Sign::is_unsigned}, NumberType::u64},
        {"f16", {Kind::floating, 2}, NumberType::f16},
        {"bf16", {Kind::bfloat16, 2}, NumberType::bf16},
        {"f32", {Kind::floating, 4}, NumberType::f32},
        {"f64", {Kind::floating, 8}, NumberType::f64},
        {"e4m3", {Kind::floating, 1}, std::nullopt},
        {"e5m2", {Kind::floating, 1, Sign::untold, false, true}, std::nullopt},
        {"c64", {Kind::floating, 4, Sign::untold, true}, std::nullopt},
        {"c128", {Kind::floating, 8, Sign::untold, true}, std::nullopt},
        {"bool", {Kind::boolean, 1, Sign::is_unsigned}, NumberType::boolean},
    });
    const auto* found = std::ranges::find_if(numbers, [&](const NamedNumber& number) {
        return name == number.name || name == number.format.name();
    });
    return found == numbers.end() ? std::nullopt : std::optional{*found};
}

bool same_number(NumberFormat a, NumberFormat b) noexcept {
    return a.kind == b.kind && a.size == b.size && a.is_e5m2 == b.is_e5m2 &&
           (a.sign == b.sign || a.sign == Sign::untold || b.sign == Sign::untold);
}

bool round_number(NumberFormat from, const std::byte* value, NumberFormat to,
                  std::byte* place) noexcept {
    return store_number(encode_number(decode_number(from, value), to), to, place);
}

bool convert_number(NumberFormat from, const std::byte* value, NumberFormat to,
                    std::byte* place) noexcept {
    const Exact number = decode_number(from, value);
    const auto bits = encode_number(number, to);
    const bool is_half = to.kind == Kind::floating && to.size == 2;
    const bool vanishes = is_half && number.magnitude != 0 && bits && (*bits & 0x7fffU) == 0;
    return !vanishes && store_number(bits, to, place);
}

Narrowing narrowing_between(NumberFormat from, NumberFormat to) noexcept {
    if (from.size != 8 || from.kind != to.kind) {
        return Narrowing::none;
    }
    if (from.kind == Kind::floating) {
        return to.size == 4 ? Narrowing::to_float : Narrowing::none;
    }
    if (from.sign != Sign::is_signed) {
        return Narrowing::none;
    }
    if (to.size == 4) {
        return to.sign == Sign::is_unsigned ? Narrowing::to_unsigned : Narrowing::to_int;
    }
    return to.size == 8 ? Narrowing::to_size : Narrowing::none;
}

std::string number_text(NumberFormat format, const std::byte* value) {
    if (!float_layout(format)) {
        const Exact number = decode_number(format, value);
        return fmt::format("{}{}", number.is_negative ? "-" : "", number.magnitude);
    }
    double wide = 0;
    convert_number(format, value, {Kind::floating, 8}, reinterpret_cast<std::byte*>(&wide));
    return format.size == 8 ? fmt::format("{}", wide) : fmt::format("{}", static_cast<float>(wide));
}

}  // namespace gantry::detail
