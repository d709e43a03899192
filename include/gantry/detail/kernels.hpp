#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/device_span.hpp>
#include <gantry/stream.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

/// The compiled functions behind the templates in gantry/kernels.hpp.
namespace gantry::detail {

template <class T>
concept Summable = std::is_same_v<T, float> || std::is_same_v<T, double> ||
                   (std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));

template <class T>
using TotalOf =
    std::conditional_t<std::is_integral_v<T> && sizeof(T) == 4,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>, T>;

enum class Summand : unsigned char { f32, f64, i32, u32, any64 };

template <Summable T>
consteval Summand summand_of() {
    if (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? Summand::f32 : Summand::f64;
    }
    if (sizeof(T) == 4) {
        return std::is_signed_v<T> ? Summand::i32 : Summand::u32;
    }
    return Summand::any64;
}

GANTRY_API void sum_to_host(const Stream& stream, Summand summand,
                            DeviceSpan<const std::byte> values, std::span<std::byte> total);
GANTRY_API void sum_to_device(const Stream& stream, Summand summand,
                              DeviceSpan<const std::byte> values, DeviceSpan<std::byte> total);
GANTRY_API void hash_bytes(const Stream& stream, DeviceSpan<const std::byte> text,
                           DeviceSpan<std::uint32_t> keys, DeviceSpan<std::uint32_t> values);

}  // namespace gantry::detail
