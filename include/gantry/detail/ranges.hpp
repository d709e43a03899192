#pragma once

#include <gantry/device_span.hpp>

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

namespace gantry::detail {

template <class Range>
using ElementOf = std::remove_cvref_t<decltype(*std::data(std::declval<Range&>()))>;

/// One that says so is believed, since the standard's concept is slow to check.
template <class Iterator>
concept ContiguousIterator =
    std::is_same_v<typename Iterator::iterator_concept, std::contiguous_iterator_tag> ||
    std::contiguous_iterator<Iterator>;

/// A vector, array, string or span in host memory.
template <class Range>
concept HostRange = requires(Range& range) {
    { std::begin(range) } -> ContiguousIterator;
    std::data(range);
    std::size(range);
};

template <HostRange Range>
auto host_bytes(Range& range) noexcept {
    using Element = std::remove_pointer_t<decltype(std::data(range))>;
    using Byte = std::conditional_t<std::is_const_v<Element>, const std::byte, std::byte>;
    return std::span<Byte>{reinterpret_cast<Byte*>(std::data(range)),
                           std::size(range) * sizeof(Element)};
}

/// A `Buffer` or a `DeviceSpan`.
template <class Range>
concept DeviceRange = std::is_convertible_v<const Range&, DeviceSpan<const ElementOf<Range>>>;

template <DeviceRange Range>
DeviceSpan<const ElementOf<Range>> read_only(const Range& range) noexcept {
    return range;
}

template <class T>
auto bytes_of(DeviceSpan<T> span) noexcept {
    using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
    return DeviceSpan<Byte>{reinterpret_cast<Byte*>(span.data()), span.size() * sizeof(T)};
}

}  // namespace gantry::detail
