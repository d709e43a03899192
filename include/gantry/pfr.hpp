#pragma once

// Optional, and the only header that needs Boost. In a file that includes it, a host aggregate is
// compared with the device's struct member by member, and the pointers in it are checked.

#include <gantry/detail/argument_type.hpp>

#include <boost/pfr/core.hpp>
#include <boost/preprocessor/arithmetic/inc.hpp>
#include <boost/preprocessor/punctuation/comma_if.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/repeat.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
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

/// Boost.PFR takes each element of a C array for a member, and then does not compile. A pair of
/// braces stands for a whole member. The count is 0 above 64, or if a member cannot take them.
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

template <class T, std::size_t I>
constexpr auto member_address() noexcept {
    namespace pfr = boost::pfr::detail;
    return std::addressof(pfr::sequence_tuple::get<I>(
        pfr::tie_as_tuple(specimen<T>.value,  // NOLINT(cppcoreguidelines-pro-type-union-access)
                          pfr::size_t_<member_count<T>()>{})));
}

template <auto Address>
constexpr const char* mention_of_address() noexcept {
    return static_cast<const char*>(__PRETTY_FUNCTION__);
}

struct PfrMembers {
    /// A bit-field or a packed member is bound to a copy. Its address is then outside the struct,
    /// and none of the struct's addresses is a constant that would have a name.
    template <class T, std::size_t I>
    static ArgumentMember member() noexcept {
        using Member = std::remove_pointer_t<decltype(member_address<T, I>())>;
        ArgumentMember found{&argument_type<Member, PfrMembers>,
                             reinterpret_cast<std::uintptr_t>(member_address<T, I>()) -
                                 reinterpret_cast<std::uintptr_t>(&specimen<T>),
                             {}};
        if constexpr (requires { mention_of_address<member_address<T, I>()>(); }) {
            found.mention = mention_of_address<member_address<T, I>()>();
        }
        return found;
    }

    template <class T>
    static std::span<const ArgumentMember> list() {
        static const auto members = []<std::size_t... I>(std::index_sequence<I...>) {
            return std::array{member<T, I>()...};
        }(std::make_index_sequence<member_count<T>()>{});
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
PfrMembers member_reader(ReaderLookup<T...>);

}  // namespace detail
}  // namespace gantry
