#pragma once

// A struct's members, from the first of these that can tell: the user's `Members`, a structured
// binding, or probes. Probes see types but no names. An enum's enumerators are at the end.

// The compilers warn of the initialisers and the addresses that this needs.
#pragma GCC system_header

#include <gantry/detail/linkage.h>
#include <gantry/detail/aggregate.hpp>
#include <gantry/detail/argument_type.hpp>
#include <gantry/members.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

namespace gantry::detail {

inline constexpr std::size_t largest_read_struct = std::size_t{1} << 24U;
inline constexpr std::size_t largest_built_struct = std::size_t{1} << 16U;

/// Gives the members of a `T` addresses, with no need to make one.
template <class T>
union Blank {
    constexpr Blank() noexcept : none{} {}
    char none;
    T value;
};

template <class T>
inline constinit Blank<T> blank{};

/// A bit-field is bound to a copy, so a struct that has one needs values as well.
template <class T>
inline constexpr T zeroed{};

template <class T, bool HasValues>
constexpr const T& specimen() noexcept {
    if constexpr (HasValues) {
        return zeroed<T>;
    } else {
        return blank<T>.value;
    }
}

template <auto Address>
constexpr const char* mention_of_address() noexcept {
    return __PRETTY_FUNCTION__;
}

template <class Struct, class Member>
std::size_t distance(const Struct* from, Member* to) noexcept {
    return reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
}

template <class T, Nesting At, auto... Member>
MemberList listed(MemberPointers<Member...>) {
    static const std::array<ArgumentMember, sizeof...(Member)> members{ArgumentMember{
        &argument_type<std::remove_reference_t<decltype(blank<T>.value.*Member)>, At>,
        detail::distance(&blank<T>, __builtin_addressof(blank<T>.value.*Member)),
        mention_of_address<Member>()}...};
    return {MemberList::Reading::done, members};
}

template <class... Member>
struct Types {};

/// The second call takes what no reference can bind, such as an array of no elements.
struct TakeTypes {
    template <Complete... Member>
    constexpr Types<Member...> operator()(const Member&...) const noexcept {
        return {};
    }
    constexpr void operator()(...) const noexcept {}
};

template <std::size_t I, class Member>
struct AddressAt {
    const Member* address;
};

template <std::size_t I, class Member>
constexpr const Member* address_at(const AddressAt<I, Member>& found) noexcept {
    return found.address;
}

template <class Indices, class... Member>
struct Addresses;

template <std::size_t... I, class... Member>
struct Addresses<std::index_sequence<I...>, Member...> : AddressAt<I, Member>... {};

template <std::size_t I>
struct TakeAddress {
    template <class... Member>
    constexpr auto operator()(const Member&... members) const noexcept {
        return detail::address_at<I>(Addresses<std::index_sequence_for<Member...>, Member...>{
            {__builtin_addressof(members)}...});
    }
};

/// No constant, if the member is bound to a copy: a bit-field, or for g++ a packed member.
template <class T, bool HasValues, std::size_t I>
constexpr auto address_of_member() noexcept {
    return Arity<count_bindings<T>()>::bind(specimen<T, HasValues>(), TakeAddress<I>{});
}

template <class T, bool HasValues, std::size_t I>
concept IsNamed = requires { mention_of_address<address_of_member<T, HasValues, I>()>(); };

template <bool>
struct Constant;

/// clang 14 evaluates `T{}` for a struct with a volatile member, which is no literal type.
template <class T>
concept HasZero = sizeof(T) <= largest_built_struct && __is_literal_type(T) &&
                  requires { typename Constant<(void(T{}), true)>; };

template <class T, bool HasValues, std::size_t I, class Member, Nesting At>
ArgumentMember bound_member() noexcept {
    ArgumentMember member{&argument_type<Member, At>};
    if constexpr (IsNamed<T, HasValues, I>) {
        constexpr auto address = address_of_member<T, HasValues, I>();
        member.offset = detail::distance(__builtin_addressof(specimen<T, HasValues>()), address);
        member.mention = mention_of_address<address>();
    }
    return member;
}

/// One run of `build`, in locate_members.cpp.
class Trial;

GANTRY_API const std::byte* next_element(Trial& trial, const ArgumentType& type);

/// Converts to any element, with the bytes that the trial chooses. It passes over an anonymous
/// struct, and so goes on to the members of that.
template <Nesting At>
struct Filler {
    template <class T>
    static consteval bool can_make() {
        if constexpr (Complete<T>) {
            return std::is_trivially_copyable_v<T>;
        } else {
            return false;
        }
    }

    template <class T>
        requires(can_make<T>() && !(std::is_class_v<T> && is_anonymous<T>()))
    operator T() && {
        std::array<std::byte, sizeof(T)> bytes;
        __builtin_memcpy(&bytes, detail::next_element(*trial, argument_type<T, At>), sizeof(T));
        return __builtin_bit_cast(T, bytes);
    }
    template <class T>
        requires(!can_make<T>())
    operator T() && = delete;

    Trial* trial;
};

using Build = void (*)(std::byte* place, Trial& trial);

/// Gives each element that `build` initialises its type and offset.
GANTRY_API void locate_members(std::span<ArgumentMember> members, std::size_t size,
                               std::size_t alignment, Build build);

template <class T, Nesting At, std::size_t... I>
MemberList probed(std::index_sequence<I...>) {
    constexpr bool has_rest = leaves_a_rest<T, Filler<At>>(std::index_sequence<I...>{});
    // A default value or constructor would run the user's code.
    if constexpr (sizeof...(I) == 0 ||
                  (has_rest && !std::is_trivially_default_constructible_v<T>)) {
        return {};
    } else {
        static const auto members = [] {
            std::array<ArgumentMember, sizeof...(I) + (has_rest ? 1 : 0)> found{};
            detail::locate_members({found.data(), sizeof...(I)}, sizeof(T), alignof(T),
                                   [](std::byte* place, Trial& trial) {
                                       ::new (static_cast<void*>(place))
                                           T{Repeated<I, Filler<At>>{&trial}...};
                                   });
            return found;
        }();
        return {MemberList::Reading::done, members, members};
    }
}

template <class T, Nesting At>
MemberList probed() {
    if constexpr (std::is_trivially_copyable_v<T> && sizeof(T) <= largest_built_struct) {
        return probed<T, At>(std::make_index_sequence<count_probes<T, Filler<At>>()>{});
    } else {
        return {};
    }
}

template <class T, Nesting At, class... Member, std::size_t... I>
MemberList bound(Types<Member...>*, std::index_sequence<I...>) {
    constexpr bool has_values = [] {
        if constexpr (IsNamed<T, false, 0>) {
            return false;
        } else {
            return HasZero<T>;
        }
    }();
    constexpr bool is_any_named = (IsNamed<T, has_values, I> || ...);
    constexpr bool is_packed =
        ((!IsNamed<T, has_values, I> && alignof(Member) > alignof(T)) || ...);
    if constexpr (!is_any_named || is_packed) {
        return probed<T, At>();
    } else {
        static const std::array members{bound_member<T, has_values, I, Member, At>()...};
        if constexpr (((!IsNamed<T, has_values, I> && std::is_integral_v<Member>) || ...)) {
            return {MemberList::Reading::done, members, probed<T, At>().probed};
        } else {
            return {MemberList::Reading::done, members};
        }
    }
}

template <class T, Nesting At, class Indices>
MemberList bound(void*, Indices) {
    return probed<T, At>();
}

template <class T, Nesting At>
MemberList list_members() {
    if constexpr (!compare_members<T>) {
        return {MemberList::Reading::declined};
    } else if constexpr (requires { listed_members(MembersKey<T>{}); }) {
        return detail::listed<T, At>(listed_members(MembersKey<T>{}));
    } else if constexpr (std::is_empty_v<T>) {
        return {MemberList::Reading::done};
    } else if constexpr (std::is_union_v<T> || !std::is_aggregate_v<T> ||
                         !std::is_trivially_destructible_v<T> || sizeof(T) > largest_read_struct) {
        return {};
    } else if constexpr (constexpr std::size_t count = count_bindings<T>(); count != 0) {
        using Found = decltype(Arity<count>::bind(blank<T>.value, TakeTypes{}));
        return detail::bound<T, At>(static_cast<Found*>(nullptr),
                                    std::make_index_sequence<count>{});
    } else {
        return probed<T, At>();
    }
}

template <auto... Value>
constexpr const char* mention_of_values() noexcept {
    return __PRETTY_FUNCTION__;
}

// An enum with no fixed type has only the values that fit in its enumerators' bits. clang warns of
// any other, and from version 20 on it is no constant.
#if defined(__clang__) && __clang_major__ >= 16 && __clang_major__ < 20
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wenum-constexpr-conversion"
#endif

template <class T, int Value>
consteval T as_enum_or_zero() {
    constexpr auto value = static_cast<std::underlying_type_t<T>>(Value);
    if constexpr (requires { mention_of_values<static_cast<T>(value)>(); }) {
        return static_cast<T>(value);
    } else {
        return T{};
    }
}

template <class T, std::size_t... I>
const char* mention_of_tried(std::index_sequence<I...>) {
    return mention_of_values<as_enum_or_zero<T, tried_value(I)>()...>();
}

#if defined(__clang__) && __clang_major__ >= 16 && __clang_major__ < 20
#pragma clang diagnostic pop
#endif

template <class T>
const char* list_enumerators() {
    return detail::mention_of_tried<T>(std::make_index_sequence<tried_value_count>{});
}

}  // namespace gantry::detail
