#pragma once

// Optional, and the only header that needs Boost. In a file that includes it, a host aggregate is
// compared with the device's struct member by member, and the pointers in it are checked.
//
// It takes structs apart as Boost.PFR does, but by itself: PFR does not compile for a struct with a
// C array in it, nor since Boost 1.83 for one with a bit-field, and kernels' structs have both.

#include <gantry/detail/argument_type.hpp>

#include <boost/preprocessor/arithmetic/inc.hpp>
#include <boost/preprocessor/punctuation/comma_if.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace gantry {

/// Specialise it as false to check a type by its size alone. C++ cannot take apart a struct with
/// an anonymous union in it, nor tell that it has one, so such a struct needs this to compile.
template <class T>
inline constexpr bool compare_members = true;

namespace detail {

struct AnyMember {
    template <class T>
    operator T() const;
};

template <class Derived>
struct AnyBaseOf {
    template <class T>
        requires(std::is_base_of_v<T, Derived> && !std::is_same_v<T, Derived>)
    operator T() const;
};

/// A pair of braces initialises a whole member, even an array. The count is 0 above 64, or if a
/// member cannot take them.
template <class T>
consteval std::size_t member_count() {  // NOLINT(readability-function-cognitive-complexity)
    // NOLINTBEGIN(*-macro-*,readability-else-after-return): a pack does not expand to braces
    // clang-format off
#define GANTRY_BRACES(z, n, unused) {}
#define GANTRY_IF_LAST(z, n, unused)                                                       \
    if constexpr (!requires { T{BOOST_PP_ENUM_##z(BOOST_PP_INC(n), GANTRY_BRACES, ~)}; }) { \
        constexpr bool has_more = requires {                                               \
            T{BOOST_PP_ENUM_##z(n, GANTRY_BRACES, ~) BOOST_PP_COMMA_IF(n) AnyMember{}};    \
        };                                                                                 \
        return (n) * static_cast<std::size_t>(!has_more);                                  \
    } else
    BOOST_PP_REPEAT(65, GANTRY_IF_LAST, ~) { return 0; }
#undef GANTRY_IF_LAST
#undef GANTRY_BRACES
    // clang-format on
    // NOLINTEND(*-macro-*,readability-else-after-return)
}

template <class T>
concept Decomposable = compare_members<T> && std::is_class_v<T> && std::is_aggregate_v<T> &&
                       std::is_trivially_copyable_v<T> && sizeof(T) <= 65'536 &&
                       !requires { std::tuple_size<T>::value; } &&
                       !requires { T{AnyBaseOf<T>{}}; } && member_count<T>() != 0;

/// Gives the members of a `T` addresses, with no need to make one.
template <class T>
union Specimen {
    constexpr Specimen() noexcept : none{} {}
    char none;
    T value;
};

template <class T>
inline constexpr Specimen<T> specimen{};

/// Calls `visit` with all the members.
template <class T, class Visit>
constexpr auto visit_members(const Visit& visit) {  // NOLINT(readability-function-*)
    constexpr std::size_t count = member_count<T>();
    // NOLINTBEGIN(*-macro-*,*-union-access): a structured binding is not a pack
    // clang-format off
#define GANTRY_BIND(z, n, unused)                                         \
    if constexpr (count == (n)) {                                         \
        const auto& [BOOST_PP_ENUM_PARAMS_Z(z, n, m)] = specimen<T>.value; \
        return visit(BOOST_PP_ENUM_PARAMS_Z(z, n, m));                    \
    }
    BOOST_PP_REPEAT_FROM_TO(1, 65, GANTRY_BIND, ~)
#undef GANTRY_BIND
    // clang-format on
    // NOLINTEND(*-macro-*,*-union-access)
}

struct TakeAddresses {
    template <class... Members>
    constexpr auto operator()(const Members&... members) const noexcept {
        return std::tuple{std::addressof(members)...};
    }
};

template <auto Address>
constexpr const char* mention_of_address() noexcept {
    return static_cast<const char*>(__PRETTY_FUNCTION__);
}

/// A bit-field or a packed member is bound to a copy. Its address is then outside the struct, and
/// none of the struct's addresses is a constant that would have a name.
template <class T, std::size_t I>
std::string_view mention_of_member() noexcept {
    if constexpr (requires {
                      mention_of_address<std::get<I>(visit_members<T>(TakeAddresses{}))>();
                  }) {
        return mention_of_address<std::get<I>(visit_members<T>(TakeAddresses{}))>();
    } else {
        return {};
    }
}

struct BoundMembers {
    template <class T, std::size_t... I>
    static auto describe_all(std::index_sequence<I...> /*indices*/) noexcept {
        const auto start = reinterpret_cast<std::uintptr_t>(&specimen<T>);
        return visit_members<T>([start]<class... Members>(const Members&... members) {
            return std::array{
                ArgumentMember{&argument_type<Members, BoundMembers>,
                               reinterpret_cast<std::uintptr_t>(std::addressof(members)) - start,
                               mention_of_member<T, I>()}...};
        });
    }

    template <class T>
    static std::span<const ArgumentMember> list() {
        static const auto members = describe_all<T>(std::make_index_sequence<member_count<T>()>{});
        return members;
    }

    template <class T>
    static constexpr ListMembers of = [] {
        if constexpr (Decomposable<T>) {
            return &list<T>;
        } else {
            return ListMembers{};
        }
    }();
};

template <class... T>
BoundMembers member_reader(ReaderLookup<T...>);

}  // namespace detail
}  // namespace gantry
