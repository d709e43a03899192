#include "tools/workbench/arrays/array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

namespace gantry::workbench {

bool Layout::is_too_large() const noexcept {
    std::size_t room = max_array_bytes / element.bytes();
    for (const std::size_t extent : shape) {
        room /= std::max<std::size_t>(extent, 1);
    }
    return room == 0;
}

std::size_t Layout::count() const noexcept {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
}

std::string Layout::text() const {
    return fmt::format("{}[{}]", element.name(), fmt::join(shape, ", "));
}

std::string Layout::place_of(std::size_t offset) const {
    std::vector<std::size_t> index(shape.size());
    std::size_t rest = offset / element.bytes();
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
        index[axis] = rest % shape[axis];
    }
    const std::size_t inside = offset % element.bytes();
    std::string part;
    if (element.is_complex) {
        part = inside == 0 ? ".real" : ".imag";
    } else if (element.is_opaque() && element.bytes() != 1) {
        const auto member = std::ranges::find(of_struct.members, inside, &StructMember::offset);
        const bool is_named = member != of_struct.members.end() && !member->format.is_opaque();
        part = is_named ? '.' + member->path : fmt::format(", byte {}", inside);
    }
    return fmt::format("[{}]{}", fmt::join(index, ", "), part);
}

namespace {

using detail::Kind;
using detail::Sign;

constexpr NumberFormat double_format{Kind::floating, 8};

template <class T>
T value_at(const char* bytes) {
    T value{};
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

/// Calls `visit` with a value of the host's type for the format. False if it has none.
template <class Visit>
bool with_host_type(NumberFormat format, const Visit& visit) {
    const auto if_same = [&]<class T>(T example) {
        constexpr bool is_real = std::is_floating_point_v<T>;
        const bool is_same =
            sizeof(T) == format.size &&
            (is_real ? format.kind == Kind::floating || format.kind == Kind::long_double
                     : (format.kind == Kind::integer || format.kind == Kind::boolean) &&
                           std::is_unsigned_v<T> == (format.sign == Sign::is_unsigned));
        if (is_same) {
            visit(example);
        }
        return is_same;
    };
    return if_same(0.0F) || if_same(0.0) || if_same(0.0L) || if_same(std::int8_t{}) ||
           if_same(std::uint8_t{}) || if_same(std::int16_t{}) || if_same(std::uint16_t{}) ||
           if_same(0) || if_same(0U) || if_same(0L) || if_same(0UL);
}

double as_double(NumberFormat format, const char* bytes) {
    double wide = 0;
    convert_number(format, reinterpret_cast<const std::byte*>(bytes), double_format,
                   reinterpret_cast<std::byte*>(&wide));
    return wide;
}

/// `next` gives a `double` or a `std::uint64_t` that the format can hold, for each index.
template <class Next>
void fill_with(NumberFormat format, std::size_t offset, std::span<char> bytes, const Next& next) {
    const std::size_t first = offset / format.size;
    const std::size_t count = bytes.size() / format.size;
    const bool is_done = with_host_type(format, [&]<class T>(T /*example*/) {
        for (std::size_t i = 0; i < count; ++i) {
            const auto value = static_cast<T>(next(first + i));
            std::memcpy(&bytes[i * sizeof value], &value, sizeof value);
        }
    });
    for (std::size_t i = 0; !is_done && i < count; ++i) {
        const auto value = next(first + i);
        const NumberFormat from = std::is_integral_v<decltype(value)>
                                      ? NumberFormat{Kind::integer, 8, Sign::is_unsigned}
                                      : double_format;
        round_number(from, reinterpret_cast<const std::byte*>(&value), format,
                     reinterpret_cast<std::byte*>(&bytes[i * format.size]));
    }
}

}  // namespace

template <class Real>
void decode_values(NumberFormat format, std::string_view bytes, std::vector<Real>& values) {
    values.resize(bytes.size() / format.size);
    const bool is_done = with_host_type(format, [&]<class T>(T /*example*/) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            values[i] = static_cast<Real>(value_at<T>(&bytes[i * sizeof(T)]));
        }
    });
    for (std::size_t i = 0; !is_done && i < values.size(); ++i) {
        values[i] =
            format.kind == Kind::bfloat16
                ? std::bit_cast<float>(std::uint32_t{value_at<std::uint16_t>(&bytes[i * 2])} << 16U)
                : as_double(format, &bytes[i * format.size]);
    }
}

template void decode_values(NumberFormat, std::string_view, std::vector<double>&);
template void decode_values(NumberFormat, std::string_view, std::vector<long double>&);

std::string value_text(NumberFormat format, std::string_view bytes) {
    return format.kind == Kind::long_double
               ? fmt::format("{}", static_cast<double>(value_at<long double>(&bytes.front())))
               : number_text(format, reinterpret_cast<const std::byte*>(bytes.data()));
}

bool can_count_to(NumberFormat format, std::size_t count) {
    const std::size_t last = count == 0 ? 0 : count - 1;
    std::array<std::byte, 16> room{};
    return convert_number({Kind::integer, 8, Sign::is_unsigned},
                          reinterpret_cast<const std::byte*>(&last), format, room.data());
}

void fill_iota(NumberFormat format, std::size_t offset, std::span<char> bytes) {
    fill_with(format, offset, bytes, [](std::size_t index) { return index; });
}

std::uint64_t random_at(std::uint64_t seed, std::uint64_t place) noexcept {
    // The steps of SplitMix64.
    std::uint64_t bits = seed + ((place + 1) * 0x9e3779b97f4a7c15U);
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
}

void fill_random(NumberFormat format, std::uint64_t seed, std::size_t offset,
                 std::span<char> bytes) {
    if (format.kind == Kind::integer || format.kind == Kind::boolean) {
        const std::uint64_t bound = format.kind == Kind::boolean ? 2 : 100;
        fill_with(format, offset, bytes,
                  [&](std::size_t index) { return random_at(seed, index) % bound; });
        return;
    }
    // No more bits than the format has, so that none is rounded up to 1.
    const int byte_digits = format.is_e5m2 ? 3 : 4;
    const int half_digits = format.kind == Kind::bfloat16 ? 8 : 11;
    const int digits = std::array{byte_digits, half_digits, 24, 53, 53}.at(
        static_cast<std::size_t>(std::countr_zero(format.size)));
    const double step = std::ldexp(1.0, -digits);
    fill_with(format, offset, bytes, [&](std::size_t index) {
        return static_cast<double>(random_at(seed, index) >> (64 - digits)) * step;
    });
}

}  // namespace gantry::workbench
