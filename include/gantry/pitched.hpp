#pragma once

#include <gantry/detail/allocation.hpp>
#include <gantry/detail/argument.hpp>
#include <gantry/detail/box.hpp>
#include <gantry/dim3.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace gantry {

class Device;
class Stream;

template <class T>
class PitchedBuffer;

/// A view of an image or a volume in device memory, whose rows are `pitch()` bytes apart. It does
/// not own the memory, and is a plain value that threads may share. As a kernel argument it is a
/// `T*`, and the kernel is held to the bytes from its first element to its last.
template <class T>
class PitchedSpan {
public:
    using Element = T;

    PitchedSpan() = default;

    /// Views memory from any allocator, such as `cudaMallocPitch`. `slice_rows` is the number of
    /// rows from one slice to the next, and by default the height. Throws `bad_request` if an
    /// extent is negative, or if rows or slices would overlap.
    explicit PitchedSpan(T* data, Dim3 extent, std::size_t pitch, std::size_t slice_rows = 0)
        : PitchedSpan{detail::pitched_box(reinterpret_cast<const std::byte*>(data), sizeof(T),
                                          extent, pitch, slice_rows)} {}

    template <class Writable>
        requires std::is_same_v<const Writable, T>
    PitchedSpan(const PitchedSpan<Writable>& other) noexcept : box_{box_of(other)} {}

    /// The device address of the first element. The host must not dereference it.
    [[nodiscard]] T* data() const noexcept {
        return reinterpret_cast<T*>(const_cast<std::byte*>(box_.data));  // NOLINT(*-const-cast)
    }

    /// These three count elements.
    [[nodiscard]] std::size_t width() const noexcept { return box_.extent[0]; }
    [[nodiscard]] std::size_t height() const noexcept { return box_.extent[1]; }
    [[nodiscard]] std::size_t depth() const noexcept { return box_.extent[2]; }

    /// The bytes from one row to the next, and from one slice to the next.
    [[nodiscard]] std::size_t pitch() const noexcept { return box_.pitch; }
    [[nodiscard]] std::size_t slice_pitch() const noexcept { return box_.pitch * box_.slice_rows; }

    [[nodiscard]] PitchedSpan view() const noexcept { return *this; }

    /// A rectangle or a box in it. Throws `bad_request` if that reaches outside.
    [[nodiscard]] PitchedSpan view(Offset3 origin, Dim3 extent) const {
        return PitchedSpan{part_of(box_, origin, extent)};
    }

private:
    friend PitchedBuffer<std::remove_const_t<T>>;
    friend detail::Describe<PitchedSpan>;
    friend const detail::Box& box_of(const PitchedSpan& span) noexcept { return span.box_; }
    explicit PitchedSpan(const detail::Box& box) noexcept : box_{box} {}

    detail::Box box_{.element_size = sizeof(T)};
};

/// An image or a volume in device memory, made by `Device::allocate_pitched`. Its rows are padded,
/// so that each starts where loads and textures are fastest. It owns the memory, as a `Buffer`
/// does. As a kernel argument it is a `T*`, and the kernel is held to its rows with their padding.
template <class T>
class PitchedBuffer {
    static_assert(detail::is_plain_data<T>,
                  "gantry: a buffer's elements must be trivially copyable");

public:
    PitchedBuffer() = default;

    /// As those of `PitchedSpan`.
    [[nodiscard]] T* data() noexcept { return view().data(); }
    [[nodiscard]] const T* data() const noexcept { return view().data(); }
    [[nodiscard]] std::size_t width() const noexcept { return view().width(); }
    [[nodiscard]] std::size_t height() const noexcept { return view().height(); }
    [[nodiscard]] std::size_t depth() const noexcept { return view().depth(); }
    [[nodiscard]] std::size_t pitch() const noexcept { return view().pitch(); }
    [[nodiscard]] std::size_t slice_pitch() const noexcept { return view().slice_pitch(); }

    /// A view of all of it, which does not keep the buffer alive.
    [[nodiscard]] PitchedSpan<T> view() noexcept { return all<T>(); }
    [[nodiscard]] PitchedSpan<const T> view() const noexcept { return all<const T>(); }

    /// The same for a rectangle or a box. Throws `bad_request` if that reaches outside.
    [[nodiscard]] PitchedSpan<T> view(Offset3 origin, Dim3 extent) {
        return view().view(origin, extent);
    }
    [[nodiscard]] PitchedSpan<const T> view(Offset3 origin, Dim3 extent) const {
        return view().view(origin, extent);
    }

    operator PitchedSpan<T>() noexcept { return view(); }
    operator PitchedSpan<const T>() const noexcept { return view(); }

private:
    friend Device;
    friend detail::Describe<PitchedBuffer>;
    PitchedBuffer(detail::Allocation memory, const detail::Box& box) noexcept
        : memory_{std::move(memory)}, box_{box} {
        box_.data = memory_.data();
    }

    /// A buffer that was moved from is empty.
    template <class Element>
    [[nodiscard]] PitchedSpan<Element> all() const noexcept {
        return memory_.data() == box_.data ? PitchedSpan<Element>{box_} : PitchedSpan<Element>{};
    }

    detail::Allocation memory_;
    detail::Box box_{.element_size = sizeof(T)};
};

template <class T>
struct detail::Describe<PitchedSpan<T>> {
    static Argument from(const PitchedSpan<T>& span) noexcept {
        return {.bytes = address_of(span.box_.data),
                .size = sizeof(T*),
                .type = &argument_type<T*>,
                .extent = static_cast<std::int64_t>(span.box_.reach()),
                .is_read_only = std::is_const_v<T>};
    }
};

template <class T>
struct detail::Describe<PitchedBuffer<T>> {
    static Argument from(const PitchedBuffer<T>& buffer) noexcept {
        return buffer.memory_.template as_argument<T>();
    }
};

}  // namespace gantry
