#pragma once

#include "ptx/types/type.hpp"

#include <gantry/value.hpp>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

/// The number types that hosts, kernels and array files have, and conversions between them.
namespace gantry::detail {

/// A number, a complex pair of numbers, or `Kind::bytes` with no known meaning.
struct NumberFormat {
    Kind kind{Kind::bytes};
    std::size_t size{1};      ///< of one part, if it is complex
    Sign sign{Sign::untold};  ///< an integer of untold sign takes the values of both
    bool is_complex{false};
    bool is_e5m2{false};  ///< a float of one byte is otherwise e4m3, which has no infinity

    static NumberFormat of(const Type& type) noexcept { return {type.kind, type.size, type.sign}; }

    [[nodiscard]] std::size_t bytes() const noexcept { return size * (is_complex ? 2 : 1); }
    [[nodiscard]] bool is_opaque() const noexcept { return kind == Kind::bytes; }

    [[nodiscard]] bool is_float8() const noexcept { return kind == Kind::floating && size == 1; }

    /// What it is compared and shown in: one part, or else unsigned bytes.
    [[nodiscard]] NumberFormat unit() const noexcept;

    /// As NumPy has it: `float32`.
    [[nodiscard]] std::string name() const;
};

struct NamedNumber {
    std::string_view name;  ///< `f32`
    NumberFormat format;
    std::optional<NumberType> type;  ///< the public name for it, which some lack
};

/// By its short name or NumPy's: `f32` or `float32`.
std::optional<NamedNumber> number_called(std::string_view name);

/// Whether their parts are alike, as far as the signs are told.
bool same_number(NumberFormat a, NumberFormat b) noexcept;

// The rest take one part of a complex number.

/// Rounds to the nearest, ties to even. It is false, and writes nothing, for an integer that does
/// not fit or a finite value that would become infinite. Floating point does not go to an integer.
bool round_number(NumberFormat from, const std::byte* value, NumberFormat to,
                  std::byte* place) noexcept;

/// The same, but also false for a value that would become zero in a half, whose range is narrow
/// enough for everyday constants to fall below it. Wider types underflow as in C++.
bool convert_number(NumberFormat from, const std::byte* value, NumberFormat to,
                    std::byte* place) noexcept;

std::string number_text(NumberFormat format, const std::byte* value);

inline std::uint64_t address_in(const std::byte* bytes) noexcept {
    std::uint64_t address = 0;
    std::memcpy(&address, bytes, sizeof(address));
    return address;
}

/// A copy of a known size is one instruction, and any other is a call.
inline void copy_value(std::byte* to, const std::byte* from, std::size_t size) noexcept {
    if (size == 8) {
        std::memcpy(to, from, 8);
    } else if (size == 4) {
        std::memcpy(to, from, 4);
    } else {
        std::copy_n(from, size, to);
    }
}

/// The usual conversions, which Python's numbers need for most parameters.
enum class Narrowing : unsigned char { none, to_float, to_int, to_unsigned, to_size };

Narrowing narrowing_between(NumberFormat from, NumberFormat to) noexcept;

/// As `convert_number`, for a value that is plainly in range. It leaves any other, and gives false.
inline bool narrow_plainly(Narrowing narrowing, const std::byte* value, std::byte* place) noexcept {
    const auto store = [place](auto number) {
        std::memcpy(place, &number, sizeof number);
        return true;
    };
    std::int64_t whole = 0;
    std::memcpy(&whole, value, sizeof whole);
    const auto real = std::bit_cast<double>(whole);
    switch (narrowing) {
        case Narrowing::to_float:
            return (real == 0 ||
                    (__builtin_fabs(real) >= FLT_MIN && __builtin_fabs(real) <= FLT_MAX)) &&
                   store(static_cast<float>(real));
        case Narrowing::to_int:
            return std::in_range<std::int32_t>(whole) && store(static_cast<std::int32_t>(whole));
        case Narrowing::to_unsigned:
            return std::in_range<std::uint32_t>(whole) && store(static_cast<std::uint32_t>(whole));
        default:
            return whole >= 0 && store(whole);
    }
}

}  // namespace gantry::detail
