#pragma once

#include <gantry/detail/aggregate.hpp>
#include <gantry/detail/nesting.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <typeinfo>

// As cuda_fp16.h and cuda_bf16.h declare them, so that they need not be installed.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace gantry {
class TensorMap;
}

namespace gantry::detail {

enum class ArgumentKind : unsigned char {
    nothing,  ///< what `void*` and `nullptr` point at
    boolean,
    byte,  ///< `char` or `std::byte`, whose sign says nothing about the data
    integer,
    device_address,  ///< `unsigned long long`, which is also `CUdeviceptr`
    floating,
    bfloat16,
    long_double,
    pointer,
    function,
    array,
    object,
    unchecked,
    handle,  ///< a `Texture` or a `Surface`
};

/// What a texture or a surface is, or what an instruction takes one for.
struct HandleForm {
    enum class Shape : unsigned char { linear, row, image, volume, rows, images, cubemap, untold };
    enum class Read : unsigned char { untold, floats, integers };

    bool is_surface{false};
    Shape shape{Shape::untold};
    Read read{Read::untold};
    bool is_thin{false};  ///< it has one row, slice or layer, and can be read without that axis
};

struct ArgumentType;

struct ArgumentMember {
    static constexpr std::size_t nowhere = ~std::size_t{0};

    const ArgumentType* type{nullptr};
    std::size_t offset{nowhere};  ///< as for a bit-field, or for all that is left of a struct
    const char* mention{""};  ///< the compiler's spelling of a template argument that ends in it

    // Of a bit-field, if probes have found it. Its first bit counts from the start of the struct.
    std::size_t first_bit{0};
    std::size_t bits{0};
};

struct MemberList {
    enum class Reading : unsigned char { impossible, done, declined };

    Reading reading{Reading::impossible};
    std::span<const ArgumentMember> members{};
    std::span<const ArgumentMember> probed{};  ///< as probes see them, for a struct with bit-fields
};

/// No template can list an enum's enumerators, so these values are tried: 0 to 32, the further
/// powers of two up to 2^30, and -1.
inline constexpr std::size_t tried_value_count = 59;

constexpr int tried_value(std::size_t index) noexcept {
    if (index == tried_value_count - 1) {
        return -1;
    }
    return index <= 32 ? static_cast<int>(index) : 1 << (index - 27);
}

/// What the packer knows about a host type. There is one of these for each type, so its
/// address identifies the type.
struct ArgumentType {
    ArgumentKind kind{};
    std::size_t size{0};  ///< 0 for an incomplete type, or bytes whose number varies
    std::size_t alignment{0};
    bool is_signed{false};
    const ArgumentType* element{nullptr};        ///< of a pointer or an array
    const std::type_info* function_id{nullptr};  ///< of `void(T*)` for a class or enum, with RTTI
    MemberList (*members)(){nullptr};            ///< of a class, unless it is too far away
    const char* (*enumerators)(){nullptr};  ///< of an enum: the compiler's spelling of tried values
    bool is_enum{false};
    bool is_tensor_map{false};
    bool is_literal{false};  ///< a number that was written with no type
    HandleForm handle{};
};

template <class T, class... Options>
inline constexpr bool is_one_of = (std::is_same_v<T, Options> || ...);

/// CUDA gives its pairs of halves a copy constructor, which copies their bytes.
template <class T>
inline constexpr bool is_plain_data =
    std::is_trivially_copyable_v<T> || is_one_of<std::remove_cv_t<T>, __half2, __nv_bfloat162>;

template <class T>
struct ArrayElement : std::remove_extent<T> {};

template <class T, std::size_t N>
struct ArrayElement<std::array<T, N>> : std::type_identity<T> {};

template <class T>
consteval ArgumentKind kind_of() {
    using enum ArgumentKind;
    if constexpr (std::is_void_v<T>) {
        return nothing;
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        return pointer;
    } else if constexpr (std::is_function_v<T>) {
        return function;
    } else if constexpr (!std::is_same_v<typename ArrayElement<T>::type, T>) {
        return array;
    } else if constexpr (std::is_same_v<T, bool>) {
        return boolean;
    } else if constexpr (is_one_of<T, char, char8_t, std::byte>) {
        return byte;
    } else if constexpr (std::is_same_v<T, unsigned long long>) {
        return device_address;
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T> ||
                         is_one_of<T, __int128_t, __uint128_t>) {
        return integer;
    } else if constexpr (is_one_of<T, __half, float, double>) {
        return floating;
    } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
        return bfloat16;
    } else if constexpr (std::is_same_v<T, long double>) {
        return long_double;
    } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
        return object;
    } else {
        // Not every compiler has these, and no trait tells of them.
        if (is_spelled_with<T>("= __bf16]")) {
            return bfloat16;
        }
        const bool is_floating =
            is_spelled_with<T>("= _Float16]") || is_spelled_with<T>("= __fp16]") ||
            is_spelled_with<T>("= _Float32]") || is_spelled_with<T>("= _Float64]");
        return is_floating ? floating : object;
    }
}

template <class T>
struct Unrestricted : std::type_identity<T> {};

template <class T>
struct Unrestricted<T* __restrict> : std::type_identity<T*> {};

// member_list.hpp defines these two.
template <class T, Nesting Members>
MemberList list_members();

template <class T>
const char* list_enumerators();

template <class T, Nesting At, bool HasSize>
consteval ArgumentType make_argument_type();

/// A struct may be only declared in one file and defined in the next, so those are two constants.
template <class T, Nesting At = Nesting::argument, bool HasSize = !std::is_void_v<T>>
inline constexpr ArgumentType argument_type =
    make_argument_type<typename Unrestricted<std::remove_cv_t<T>>::type, At, HasSize>();

template <class T, Nesting At>
consteval const ArgumentType* pointee_type() {
    // To ask for the size of a template instantiates it, which may fail where a member only names
    // it.
    if constexpr (!std::is_object_v<T> || (At != Nesting::argument && is_spelled_with<T>("<"))) {
        return &argument_type<T, At, std::is_scalar_v<T>>;
    } else {
        constexpr bool is_complete = requires { sizeof(T); };  // NOLINT(bugprone-sizeof-expression)
        return &argument_type<T, At, is_complete>;
    }
}

template <class T, Nesting At, bool HasSize>
consteval ArgumentType make_argument_type() {
    constexpr ArgumentKind kind = kind_of<T>();
    constexpr bool is_class = std::is_class_v<T> || std::is_union_v<T>;
    ArgumentType type{
        .kind = kind, .is_enum = std::is_enum_v<T>, .is_tensor_map = std::is_same_v<T, TensorMap>};
    if constexpr (is_one_of<T, __half, __nv_bfloat16>) {
        type.size = type.alignment = 2;
    } else if constexpr (HasSize) {
        type.size = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
        type.alignment = alignof(T);
        if constexpr (is_class && kind == ArgumentKind::object && At != Nesting::far_pointee) {
            type.members = &list_members<T, nesting_of_members(At)>;
        }
    }
    if constexpr (std::is_enum_v<T>) {
        type.is_signed = std::is_signed_v<std::underlying_type_t<T>>;
        type.enumerators = &list_enumerators<T>;
    } else {
        type.is_signed = std::is_signed_v<T> || std::is_same_v<T, __int128_t>;
    }
    if constexpr (std::is_null_pointer_v<T>) {
        type.element = pointee_type<void, At>();
    } else if constexpr (kind == ArgumentKind::pointer) {
        type.element = pointee_type<std::remove_pointer_t<T>, nesting_of_pointee(At)>();
    } else if constexpr (kind == ArgumentKind::array && HasSize) {
        type.element = &argument_type<typename ArrayElement<T>::type, At>;
    } else if constexpr (kind == ArgumentKind::array) {
        type.element = pointee_type<typename ArrayElement<T>::type, At>();
    }
#ifdef __cpp_rtti
    if constexpr (is_class || std::is_enum_v<T>) {
        // That of T* would be local to its file if T is incomplete, and then does not always link.
        type.function_id = &typeid(void(T*));
    }
#endif
    return type;
}

}  // namespace gantry::detail
