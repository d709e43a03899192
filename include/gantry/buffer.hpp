#pragma once

#include <gantry/detail/allocation.hpp>
#include <gantry/detail/argument.hpp>
#include <gantry/device_span.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace gantry {

class Device;
class Stream;

/// An array in device memory, made by `Device::allocate`, `Device::upload` or `Stream::allocate`.
/// It owns the memory: it can be moved but not copied, and a moved-from buffer is empty. As a
/// kernel argument it is a `T*`.
///
/// Freeing a buffer from a `Device` waits for the device. A buffer from a `Stream` is freed in that
/// stream's order, and after Gantry's launches and copies that use it on other streams. Threads may
/// share a buffer, as long as none moves, assigns or destroys it meanwhile.
template <class T>
class Buffer {
    static_assert(detail::is_plain_data<T>,
                  "gantry: a buffer's elements must be trivially copyable");

public:
    Buffer() = default;

    /// The device address. The host must not dereference it.
    [[nodiscard]] T* data() noexcept { return reinterpret_cast<T*>(memory_.data()); }
    [[nodiscard]] const T* data() const noexcept {
        return reinterpret_cast<const T*>(memory_.data());
    }

    /// The number of elements.
    [[nodiscard]] std::size_t size() const noexcept { return memory_.bytes() / sizeof(T); }

    operator DeviceSpan<T>() noexcept { return DeviceSpan<T>{data(), size()}; }
    operator DeviceSpan<const T>() const noexcept { return DeviceSpan<const T>{data(), size()}; }

    /// A view of `count` elements, starting at element `offset`. It does not keep the buffer alive.
    /// Throws `bad_request` if the range reaches past the end.
    [[nodiscard]] DeviceSpan<T> view(std::size_t offset, std::size_t count) {
        return DeviceSpan<T>{data(), size()}.view(offset, count);
    }
    [[nodiscard]] DeviceSpan<const T> view(std::size_t offset, std::size_t count) const {
        return DeviceSpan<const T>{data(), size()}.view(offset, count);
    }

private:
    friend Device;
    friend Stream;
    friend detail::Describe<Buffer>;
    explicit Buffer(detail::Allocation memory) noexcept : memory_{std::move(memory)} {}

    detail::Allocation memory_;
};

template <class T>
struct detail::Describe<Buffer<T>> {
    static Argument from(const Buffer<T>& buffer) noexcept {
        return buffer.memory_.template as_argument<T>();
    }
};

}  // namespace gantry
