#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/kernels.hpp>
#include <gantry/detail/ranges.hpp>
#include <gantry/device_span.hpp>
#include <gantry/stream.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

/// The bundled kernels. Each is compiled at its first use on a device, takes buffers or views that
/// start at any element, and returns once it is queued unless it says otherwise.
namespace gantry::kernels {

/// `C = a·A + B` for up to 2^31 − 1 elements, each rounded once. `C` may be `A` or `B`.
GANTRY_API void vadd(const Stream& stream, DeviceSpan<const float> A, float a,
                     DeviceSpan<const float> B, DeviceSpan<float> C);

/// Waits for the sum of floats, doubles or 32- or 64-bit integers. The same values always give
/// the same bits. 32-bit integers are summed to 64 bits, and 64-bit sums wrap around.
template <detail::DeviceRange Range, detail::Summable T = detail::ElementOf<Range>>
[[nodiscard]] detail::TotalOf<T> sum(const Stream& stream, const Range& values) {
    detail::TotalOf<T> total{};
    detail::sum_to_host(stream, detail::summand_of<T>(),
                        detail::bytes_of(detail::read_only(values)),
                        std::as_writable_bytes(std::span{&total, 1}));
    return total;
}

/// The same sum, left in the one element of `total` without waiting.
template <detail::DeviceRange Range, detail::Summable T = detail::ElementOf<Range>>
void sum(const Stream& stream, const Range& values, DeviceSpan<detail::TotalOf<T>> total) {
    detail::sum_to_device(stream, detail::summand_of<T>(),
                          detail::bytes_of(detail::read_only(values)), detail::bytes_of(total));
}

/// `r = b − A·x`. `A` is row-major with `b.size()` rows of `x.size()` columns, and its rows start
/// `lda` elements apart. `r` may be `b`. The same values always give the same bits.
GANTRY_API void residual(const Stream& stream, DeviceSpan<const float> A, std::size_t lda,
                         DeviceSpan<const float> x, DeviceSpan<const float> b, DeviceSpan<float> r);
GANTRY_API void residual(const Stream& stream, DeviceSpan<const double> A, std::size_t lda,
                         DeviceSpan<const double> x, DeviceSpan<const double> b,
                         DeviceSpan<double> r);

/// How many keys `hash_keys` finds in a text.
[[nodiscard]] constexpr std::size_t key_count(std::size_t text_bytes) noexcept {
    return text_bytes < 4 ? 0 : (text_bytes / 2) - 1;
}

/// The little-endian word at each even offset of `text` that has four bytes left, as a key, and
/// that offset as its value. Both outputs have `key_count(text.size())` elements. Offsets have 32
/// bits, which limits the text to 2^32 + 3 bytes.
template <detail::DeviceRange Text>
    requires(sizeof(detail::ElementOf<Text>) == 1)
void hash_keys(const Stream& stream, const Text& text, DeviceSpan<std::uint32_t> keys,
               DeviceSpan<std::uint32_t> values) {
    detail::hash_bytes(stream, detail::bytes_of(detail::read_only(text)), keys, values);
}

}  // namespace gantry::kernels
