#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/argument.hpp>
#include <gantry/detail/box.hpp>
#include <gantry/detail/native.hpp>
#include <gantry/detail/ranges.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/dim3.hpp>

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

// The elements of a CUDA array or a texture have one, two or four channels, as `float`, `uchar4`
// and `std::array<short, 2>` do. A channel is a `float`, a `__half`, or an integer of up to 32
// bits.
namespace gantry {

class Device;

namespace detail {

class TextureState;

/// An element is `lanes` of `type`.
struct Texel {
    const ArgumentType* type{nullptr};
    std::size_t lanes{1};
};

/// An array with its type erased. The box is a part of it, or all.
class GANTRY_API AnyArray {
public:
    AnyArray(const Device& device, Texel texel, std::array<std::size_t, 3> extent);
    AnyArray(const Shared<const ArrayState>& state, const Box& box) noexcept
        : state_{state}, box_{box} {}

    [[nodiscard]] AnyArray part(Offset3 origin, Dim3 extent) const {
        return {state_, part_of(box_, origin, extent)};
    }
    [[nodiscard]] const Box& box() const noexcept { return box_; }
    [[nodiscard]] CUarray_st* native() const noexcept;

private:
    Shared<const ArrayState> state_;
    Box box_;
};

/// A texture or a surface, as a launch needs it.
struct AnyHandle {
    Shared<const TextureState> state;
    unsigned long long value;
    const ArgumentType* type;
    const Context* context;

    [[nodiscard]] Argument as_argument() const noexcept {
        return {address_of(value), sizeof value, type, context};
    }
};

}  // namespace detail

/// A rectangle or a box in a `CudaArray`, to copy to or from. It keeps the array alive.
template <class T>
class ArrayView {
public:
    using Element = T;

    explicit ArrayView(detail::AnyArray part) noexcept : part_{std::move(part)} {}

    [[nodiscard]] ArrayView view() const noexcept { return *this; }

private:
    friend const detail::Box& box_of(const ArrayView& view) noexcept { return view.part_.box(); }

    detail::AnyArray part_;
};

/// A CUDA array: device memory in an opaque order, which kernels reach through a `Texture` or a
/// `Surface`. Fill it with the copies of `Device` and `Stream`. It is a thread-safe handle, and its
/// copies refer to the same memory. Freeing it waits for the device.
template <class T>
class CudaArray {
public:
    /// It has as many dimensions as are given, and its elements are not initialised. Throws
    /// `bad_request` for a type or a size that the device does not take, and `out_of_memory`.
    CudaArray(const Device& device, std::size_t width, std::size_t height = 0,
              std::size_t depth = 0)
        : whole_{device, {&detail::argument_type<T>}, {width, height, depth}} {}

    /// These count elements, and are 1 for a dimension that it lacks.
    [[nodiscard]] std::size_t width() const noexcept { return whole_.box().extent[0]; }
    [[nodiscard]] std::size_t height() const noexcept { return whole_.box().extent[1]; }
    [[nodiscard]] std::size_t depth() const noexcept { return whole_.box().extent[2]; }

    [[nodiscard]] ArrayView<T> view() const noexcept { return ArrayView<T>{whole_}; }

    /// Throws `bad_request` if it reaches outside.
    [[nodiscard]] ArrayView<T> view(Offset3 origin, Dim3 extent) const {
        return ArrayView<T>{whole_.part(origin, extent)};
    }

    /// The `CUarray`, which is also a `cudaArray_t`.
    [[nodiscard]] CUarray_st* native() const noexcept { return whole_.native(); }

private:
    detail::AnyArray whole_;
};

enum class TextureFilter : unsigned char { nearest, linear };

/// What is read outside a texture. `wrap` and `mirror` need normalised coordinates.
enum class TextureAddress : unsigned char { clamp, border, wrap, mirror };

/// One mode for all axes, or one for each.
struct TextureAddresses {
    constexpr TextureAddresses(TextureAddress all = TextureAddress::clamp) noexcept
        : axes{all, all, all} {}
    constexpr TextureAddresses(TextureAddress x, TextureAddress y,
                               TextureAddress z = TextureAddress::clamp) noexcept
        : axes{x, y, z} {}

    std::array<TextureAddress, 3> axes;
};

/// Set the fields by name, since later releases add more.
struct TextureOptions {
    /// `linear` needs a texture that gives floats.
    TextureFilter filter{TextureFilter::nearest};

    TextureAddresses address{};

    /// Whether coordinates go from 0 to 1, and not from 0 to the size.
    bool normalized_coordinates{false};

    /// Whether integers of 8 or 16 bits are read as floats from 0 to 1, or with a sign from -1
    /// to 1.
    bool normalized_values{false};

    /// What `TextureAddress::border` reads in each channel of a texture that gives floats.
    std::array<float, 4> border{};
};

namespace detail {
/// A box with a `pitch` of 0 and no array is linear memory.
GANTRY_API AnyHandle make_texture(const Device& device, const Box& box, Texel texel,
                                  const TextureOptions& options);
GANTRY_API AnyHandle make_surface(const Box& array);
}  // namespace detail

/// A texture object, for a `cudaTextureObject_t` parameter. It is a thread-safe handle that is
/// cheap to copy, and keeps its array or its buffer of Gantry's alive. Destroying it waits for the
/// device.
///
/// Each constructor throws `bad_request` for an element type, a size or an alignment that the
/// device does not take, and for an option that the hardware would ignore.
class Texture {
public:
    /// Over a `Buffer` or a `DeviceSpan`, for `tex1Dfetch`.
    template <detail::DeviceRange Range>
    Texture(const Device& device, const Range& elements, const TextureOptions& options = {})
        : handle_{make_texture(device,
                               detail::Box{detail::bytes_of(detail::read_only(elements)).data(),
                                           sizeof(detail::ElementOf<Range>),
                                           {elements.size(), 1, 1}},
                               {&detail::argument_type<detail::ElementOf<Range>>}, options)} {}

    /// Over a `PitchedBuffer` or a `PitchedSpan` of one slice, for `tex2D`; or over a whole
    /// `CudaArray`, for the one of `tex1D`, `tex2D` and `tex3D` that has its dimensions.
    template <detail::Shaped Elements>
    Texture(const Device& device, const Elements& elements, const TextureOptions& options = {})
        : handle_{make_texture(device, box_of(elements.view()),
                               {&detail::argument_type<detail::ShapedElement<const Elements>>},
                               options)} {}

    /// The `cudaTextureObject_t`, as for a member of a struct.
    [[nodiscard]] unsigned long long native() const noexcept { return handle_.value; }

private:
    friend detail::Describe<Texture>;

    detail::AnyHandle handle_;
};

/// A surface object, for a `cudaSurfaceObject_t` parameter, through which a kernel reads and writes
/// an array. It is a handle as `Texture` is.
class Surface {
public:
    template <class T>
    explicit Surface(const CudaArray<T>& array) : handle_{make_surface(box_of(array.view()))} {}

    /// The `cudaSurfaceObject_t`.
    [[nodiscard]] unsigned long long native() const noexcept { return handle_.value; }

private:
    friend detail::Describe<Surface>;

    detail::AnyHandle handle_;
};

template <>
struct detail::Describe<Texture> {
    static Argument from(const Texture& texture) noexcept { return texture.handle_.as_argument(); }
};

template <>
struct detail::Describe<Surface> {
    static Argument from(const Surface& surface) noexcept { return surface.handle_.as_argument(); }
};

}  // namespace gantry
