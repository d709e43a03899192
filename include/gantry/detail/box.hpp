#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/ranges.hpp>
#include <gantry/dim3.hpp>

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace gantry::detail {

class ArrayState;

/// Elements in up to three dimensions, with their type erased.
struct Box {
    const std::byte* data{nullptr};  ///< the first of them, unless they are in `array`
    std::size_t element_size{1};
    std::array<std::size_t, 3> extent{};
    std::size_t pitch{0};       ///< in bytes, from one row to the next
    std::size_t slice_rows{0};  ///< from one slice to the next
    bool is_on_host{false};
    const ArrayState* array{nullptr};
    std::array<std::size_t, 3> origin{};  ///< in `array`

    [[nodiscard]] std::size_t row_bytes() const noexcept { return extent[0] * element_size; }
    [[nodiscard]] std::size_t count() const noexcept { return extent[0] * extent[1] * extent[2]; }

    /// From its first byte to its last.
    [[nodiscard]] std::size_t reach() const noexcept {
        return count() == 0
                   ? 0
                   : ((((extent[2] - 1) * slice_rows) + extent[1] - 1) * pitch) + row_bytes();
    }
};

// Each throws `bad_request` for numbers that make no such box.

/// A `pitch` or `slice_rows` of 0 leaves no gaps.
GANTRY_API Box pitched_box(const std::byte* data, std::size_t element_size, Dim3 extent,
                           std::size_t pitch, std::size_t slice_rows);

/// Its rows are as far apart as the device likes them, and it has no memory yet.
GANTRY_API Box box_to_allocate(std::size_t element_size, Dim3 extent);

GANTRY_API Box part_of(const Box& whole, Offset3 origin, Dim3 extent);

/// The other side of a copy, in `size` bytes.
GANTRY_API Box box_like(const Box& other, const std::byte* data, std::size_t size, bool is_on_host,
                        std::size_t pitch = 0);

/// A `PitchedBuffer`, a `CudaArray`, or a view of either.
template <class T>
concept Shaped = requires(const T& whole) { box_of(whole.view()); };

/// It is `const` if they may not be written.
template <class T>
using ShapedElement = typename decltype(std::declval<T&>().view())::Element;

template <class To, class From>
consteval void check_copy_types() {
    static_assert(!std::is_const_v<To>, "gantry: the target of a copy must not be const");
    static_assert(std::is_same_v<std::remove_const_t<To>, std::remove_const_t<From>>,
                  "gantry: both sides of a copy must have one type of element");
}

template <HostRange Host>
Box host_box_like(const Box& other, Host& range, std::size_t pitch) {
    const auto bytes = host_bytes(range);
    return box_like(other, bytes.data(), bytes.size(), true, pitch);
}

template <DeviceRange Range>
Box device_box_like(const Box& other, const Range& range) {
    const auto bytes = bytes_of(read_only(range));
    return box_like(other, bytes.data(), bytes.size(), false);
}

}  // namespace gantry::detail
