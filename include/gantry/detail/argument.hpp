#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace gantry::detail {

enum class ArgumentKind : unsigned char { integer, floating, long_double, pointer, object };

/// What the packer knows about a host type. There is one of these for each type, so its
/// address identifies the type.
struct ArgumentType {
    std::size_t size;
    std::size_t alignment;
    ArgumentKind kind;
};

/// One argument with its type erased. It points into the caller's value.
struct Argument {
    const std::byte* bytes;
    const ArgumentType* type;
};

template <class T>
consteval ArgumentKind kind_of() {
    if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        return ArgumentKind::pointer;
    } else if constexpr (std::is_same_v<T, long double>) {
        return ArgumentKind::long_double;
    } else if constexpr (std::is_floating_point_v<T>) {
        return ArgumentKind::floating;
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        return ArgumentKind::integer;
    } else {
        return ArgumentKind::object;
    }
}

template <class T>
inline constexpr ArgumentType argument_type{sizeof(T), alignof(T), kind_of<T>()};

/// Turns a value into an `Argument`. Buffers and their views specialise this.
template <class T>
struct Describe {
    static_assert(!std::is_array_v<T>,
                  "gantry: an array is not a kernel argument; upload it, or wrap it in a struct");
    static_assert(std::is_trivially_copyable_v<T>,
                  "gantry: a kernel argument must be trivially copyable");

    static Argument from(const T& value) noexcept {
        return {reinterpret_cast<const std::byte*>(std::addressof(value)), &argument_type<T>};
    }
};

/// A `std::nullptr_t` object has no value bits, so its bytes need not be zero.
template <>
struct Describe<std::nullptr_t> {
    static Argument from(std::nullptr_t /*value*/) noexcept {
        static constexpr const std::byte* null = nullptr;
        return {reinterpret_cast<const std::byte*>(&null), &argument_type<std::nullptr_t>};
    }
};

template <class T>
Argument describe(const T& value) noexcept {
    return Describe<T>::from(value);
}

}  // namespace gantry::detail
