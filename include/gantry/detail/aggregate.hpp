#pragma once

// What C++20 lets a template learn of an aggregate, without ever failing to compile.
//
// A structured binding gives the members' addresses, and so their names. But it is a hard error
// unless it has as many names as there are members, all of one class, and none an anonymous union
// or struct. Aggregate initialisation is no hard error, so it is tried first: a pair of braces
// takes one member, even an array, and a probe that converts to some types tells what comes next.
//
// Where a binding is not safe, probes that convert to anything still initialise each base, member
// and array element in turn, and see their types.

// The compilers warn of the very initialisers that this needs.
#pragma GCC system_header

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace gantry::detail {

template <class T>
constexpr const char* mention_of_type() noexcept {
    return __PRETTY_FUNCTION__;
}

/// Whether `text` is in the compiler's spelling of `T`.
template <class T>
consteval bool is_spelled_with(std::string_view text) {
    return std::string_view{mention_of_type<T>()}.find(text) != std::string_view::npos;
}

template <class T>
concept Complete = requires { sizeof(T); };

/// An anonymous union or struct.
template <class T>
consteval bool is_anonymous() {
    if constexpr (!Complete<T> || !(std::is_class_v<T> || std::is_union_v<T>)) {
        return false;
    } else {
        // g++ spells it like any type with no name, but cannot copy it. The others are for clang,
        // and for nvcc's front end, which does not tell it from such a type.
        return (is_spelled_with<T>("<unnamed ") && !std::is_copy_constructible_v<T>) ||
               is_spelled_with<T>("(anonymous union") || is_spelled_with<T>("(anonymous struct") ||
               is_spelled_with<T>("(anonymous class") || is_spelled_with<T>("<unnamed>]");
    }
}

// A probe's conversions take an rvalue, so that no constructor template is a better match. Those
// that it lacks are deleted, or else it would go on to the first member of a member.

struct AnyValue {
    template <class T>
    operator T() &&;
};

struct AnyReference {
    template <class T>
    operator T&() &&;
};

template <class Rule>
struct ValueThat {
    template <class T>
        requires(Rule::template holds<T>)
    operator T() &&;
    template <class T>
        requires(!Rule::template holds<T>)
    operator T() && = delete;
};

struct IsAnonymous {
    template <class T>
    static constexpr bool holds = is_anonymous<T>();
};

template <class Derived>
struct IsBaseOf {
    template <class T>
    static constexpr bool holds = std::is_base_of_v<T, Derived>;
};

template <class T>
concept Memberless = std::is_empty_v<T> && std::is_aggregate_v<T> && requires { T{}; } &&
                     !requires { T{AnyValue{}}; } && !requires { T{{}}; };

struct IsMemberless {
    template <class T>
    static constexpr bool holds = [] {
        if constexpr (Complete<T>) {
            return Memberless<T>;
        } else {
            return false;
        }
    }();
};

inline constexpr std::size_t most_bound_members = 64;

/// A call of `list_fits` is ill-formed if its list might initialise a `T`. That holds of more lists
/// than g++ accepts as initialisers, such as one that reaches a flexible array member.
template <class T>
void list_fits(T, int) = delete;
template <class T>
void list_fits(const int (&)[most_bound_members + 1], long);

/// `takes<T, Next...>` tells whether `N` pairs of braces and then `Next...` initialise a `T`.
/// `bind` calls `visit` with the members of a `T` that has `N`.
template <std::size_t N>
struct Arity;

// A pack expands to neither braces nor the names of a binding. The lists are written out, since a
// macro call for each element adds 3% to a small program's compile time.
// clang-format off
#define GANTRY_BRACES_1 {}
#define GANTRY_BRACES_2 {}, {}
#define GANTRY_BRACES_3 {}, {}, {}
#define GANTRY_BRACES_4 {}, {}, {}, {}
#define GANTRY_BRACES_5 {}, {}, {}, {}, {}
#define GANTRY_BRACES_6 {}, {}, {}, {}, {}, {}
#define GANTRY_BRACES_7 {}, {}, {}, {}, {}, {}, {}
#define GANTRY_BRACES_8 {}, {}, {}, {}, {}, {}, {}, {}
#define GANTRY_BRACES_0X8
#define GANTRY_BRACES_1X8 GANTRY_BRACES_8,
#define GANTRY_BRACES_2X8 GANTRY_BRACES_8, GANTRY_BRACES_8,
#define GANTRY_BRACES_3X8 GANTRY_BRACES_8, GANTRY_BRACES_8, GANTRY_BRACES_8,
#define GANTRY_BRACES_4X8 GANTRY_BRACES_2X8 GANTRY_BRACES_2X8
#define GANTRY_BRACES_5X8 GANTRY_BRACES_2X8 GANTRY_BRACES_3X8
#define GANTRY_BRACES_6X8 GANTRY_BRACES_3X8 GANTRY_BRACES_3X8
#define GANTRY_BRACES_7X8 GANTRY_BRACES_3X8 GANTRY_BRACES_4X8
#define GANTRY_NAMES_1 mz0
#define GANTRY_NAMES_2 mz0, mz1
#define GANTRY_NAMES_3 mz0, mz1, mz2
#define GANTRY_NAMES_4 mz0, mz1, mz2, mz3
#define GANTRY_NAMES_5 mz0, mz1, mz2, mz3, mz4
#define GANTRY_NAMES_6 mz0, mz1, mz2, mz3, mz4, mz5
#define GANTRY_NAMES_7 mz0, mz1, mz2, mz3, mz4, mz5, mz6
#define GANTRY_NAMES_8 mz0, mz1, mz2, mz3, mz4, mz5, mz6, mz7
#define GANTRY_NAMES_0X8
#define GANTRY_NAMES_1X8 ma0, ma1, ma2, ma3, ma4, ma5, ma6, ma7,
#define GANTRY_NAMES_2X8 GANTRY_NAMES_1X8 mb0, mb1, mb2, mb3, mb4, mb5, mb6, mb7,
#define GANTRY_NAMES_3X8 GANTRY_NAMES_2X8 mc0, mc1, mc2, mc3, mc4, mc5, mc6, mc7,
#define GANTRY_NAMES_4X8 GANTRY_NAMES_3X8 md0, md1, md2, md3, md4, md5, md6, md7,
#define GANTRY_NAMES_5X8 GANTRY_NAMES_4X8 me0, me1, me2, me3, me4, me5, me6, me7,
#define GANTRY_NAMES_6X8 GANTRY_NAMES_5X8 mf0, mf1, mf2, mf3, mf4, mf5, mf6, mf7,
#define GANTRY_NAMES_7X8 GANTRY_NAMES_6X8 mg0, mg1, mg2, mg3, mg4, mg5, mg6, mg7,
#define GANTRY_LIST(of, eights, ones) of##_##eights##X8 of##_##ones
#define GANTRY_ARITY(eights, ones)                                                            \
    template <>                                                                               \
    struct Arity<8 * eights + ones> {                                                         \
        template <class T, class... Next>                                                     \
        static constexpr bool takes =                                                         \
            requires { T{GANTRY_LIST(GANTRY_BRACES, eights, ones), Next{}...}; };             \
        template <class T>                                                                    \
        static constexpr bool may_have_more = !requires {                                     \
            detail::list_fits<T>({GANTRY_LIST(GANTRY_BRACES, eights, ones), AnyValue{}}, 0);  \
        };                                                                                    \
        template <class T, class Visit>                                                       \
        static constexpr auto bind(const T& object, Visit visit) {                            \
            const auto& [GANTRY_LIST(GANTRY_NAMES, eights, ones)] = object;                   \
            return visit(GANTRY_LIST(GANTRY_NAMES, eights, ones));                            \
        }                                                                                     \
    };
#define GANTRY_ARITIES(eights)                                                                \
    GANTRY_ARITY(eights, 1) GANTRY_ARITY(eights, 2) GANTRY_ARITY(eights, 3)                   \
    GANTRY_ARITY(eights, 4) GANTRY_ARITY(eights, 5) GANTRY_ARITY(eights, 6)                   \
    GANTRY_ARITY(eights, 7) GANTRY_ARITY(eights, 8)
GANTRY_ARITIES(0) GANTRY_ARITIES(1) GANTRY_ARITIES(2) GANTRY_ARITIES(3)
GANTRY_ARITIES(4) GANTRY_ARITIES(5) GANTRY_ARITIES(6) GANTRY_ARITIES(7)

template <>
struct Arity<0> {
    template <class T, class... Next>
    static constexpr bool takes = requires { T{Next{}...}; };
};

template <>
struct Arity<most_bound_members + 1> {
    template <class T>
    static constexpr bool takes = requires { T{GANTRY_LIST(GANTRY_BRACES, 7, 8), {}}; };
};
// clang-format on

#undef GANTRY_BRACES_1
#undef GANTRY_BRACES_2
#undef GANTRY_BRACES_3
#undef GANTRY_BRACES_4
#undef GANTRY_BRACES_5
#undef GANTRY_BRACES_6
#undef GANTRY_BRACES_7
#undef GANTRY_BRACES_8
#undef GANTRY_BRACES_0X8
#undef GANTRY_BRACES_1X8
#undef GANTRY_BRACES_2X8
#undef GANTRY_BRACES_3X8
#undef GANTRY_BRACES_4X8
#undef GANTRY_BRACES_5X8
#undef GANTRY_BRACES_6X8
#undef GANTRY_BRACES_7X8
#undef GANTRY_NAMES_1
#undef GANTRY_NAMES_2
#undef GANTRY_NAMES_3
#undef GANTRY_NAMES_4
#undef GANTRY_NAMES_5
#undef GANTRY_NAMES_6
#undef GANTRY_NAMES_7
#undef GANTRY_NAMES_8
#undef GANTRY_NAMES_0X8
#undef GANTRY_NAMES_1X8
#undef GANTRY_NAMES_2X8
#undef GANTRY_NAMES_3X8
#undef GANTRY_NAMES_4X8
#undef GANTRY_NAMES_5X8
#undef GANTRY_NAMES_6X8
#undef GANTRY_NAMES_7X8
#undef GANTRY_LIST
#undef GANTRY_ARITY
#undef GANTRY_ARITIES

template <std::size_t, class T>
using Repeated = T;

/// Whether `N` pairs of braces and then a `Probe` for each index initialise a `T`.
template <class T, std::size_t N, class Probe, std::size_t... I>
consteval bool takes_probes(std::index_sequence<I...>) {
    return Arity<N>::template takes<T, Repeated<I, Probe>...>;
}

template <class T, std::size_t N, std::size_t MostElements>
consteval bool takes_an_array() {
    if constexpr (MostElements == 0) {
        return false;
    } else {
        return takes_probes<T, N, AnyValue>(std::make_index_sequence<MostElements>{}) ||
               takes_an_array<T, N, MostElements - 1>();
    }
}

/// Whether something follows `N` members that braces cannot initialise. It then has a default
/// value, or those members alone could not be given.
template <class T, std::size_t N>
consteval bool has_more_members() {
    if constexpr (Arity<N>::template may_have_more<T>) {
        return true;
    } else if constexpr (std::is_trivially_default_constructible_v<T>) {
        return false;
    } else {
        return Arity<N>::template takes<T, AnyReference> || takes_an_array<T, N, 16>();
    }
}

/// The number of bases and members, or 0 if one is anonymous or they cannot be counted.
template <class T, std::size_t N = 0>
consteval std::size_t count_elements() {
    if constexpr (N > most_bound_members) {
        return 0;
    } else if constexpr (Arity<N>::template takes<T, ValueThat<IsAnonymous>>) {
        return 0;
    } else if constexpr (Arity<N + 1>::template takes<T>) {
        return count_elements<T, N + 1>();
    } else if constexpr (N == 0) {
        return 0;
    } else {
        return has_more_members<T, N>() ? 0 : N;
    }
}

/// The number of names in a structured binding of the aggregate `T`, or 0 if none is safe. It may
/// have one base, with nothing in it.
template <class T>
consteval std::size_t count_bindings() {
    using Base = ValueThat<IsBaseOf<T>>;
    // A probe is ambiguous for a type with a constructor template, and that might be a base.
    if constexpr (Complete<std::tuple_size<T>> || !Arity<0>::takes<T, AnyValue>) {
        return 0;
    } else if constexpr (!Arity<0>::takes<T, Base>) {
        return count_elements<T>();
    } else if constexpr (Arity<0>::takes<T, ValueThat<IsMemberless>> &&
                         Arity<1>::takes<T, AnyValue> && !Arity<1>::takes<T, Base>) {
        return count_elements<T>() == 0 ? 0 : count_elements<T>() - 1;
    } else {
        return 0;
    }
}

inline constexpr std::size_t most_probes = 1024;

template <class T, class Probe, std::size_t N>
inline constexpr bool takes_exactly = takes_probes<T, 0, Probe>(std::make_index_sequence<N>{});

/// The most probes that `T` takes, given that it takes `Good` and not `Bad`.
template <class T, class Probe, std::size_t Good, std::size_t Bad>
consteval std::size_t most_taken() {
    // It doubles at first, so that a small struct is never tried with a long list.
    constexpr std::size_t half = (Good + Bad) / 2;
    constexpr std::size_t tried = half < (2 * Good) + 1 ? half : (2 * Good) + 1;
    if constexpr (tried == Good) {
        return Good;
    } else if constexpr (takes_exactly<T, Probe, tried>) {
        return most_taken<T, Probe, tried, Bad>();
    } else {
        return most_taken<T, Probe, Good, tried>();
    }
}

/// The most probes that initialise the aggregate `T`, up to `most_probes`. There is a least number
/// too, if a member has no default constructor.
template <class T, class Probe, std::size_t Least = 0>
consteval std::size_t count_probes() {
    if constexpr (takes_exactly<T, Probe, Least>) {
        return most_taken<T, Probe, Least, most_probes + 1>();
    } else if constexpr (Least < most_bound_members) {
        return count_probes<T, Probe, Least + 1>();
    } else {
        return 0;
    }
}

/// Whether a probe for each index leaves some of `T` to be initialised by default.
template <class T, class Probe, std::size_t... I>
consteval bool leaves_a_rest(std::index_sequence<I...>) {
    return requires { T{Repeated<I, Probe>{}..., {}}; } || requires {
        T{Repeated<I, Probe>{}..., AnyValue{}};
    } || requires { T{Repeated<I, Probe>{}..., AnyReference{}}; };
}

}  // namespace gantry::detail
