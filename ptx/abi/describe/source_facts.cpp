#include "ptx/abi/describe/source_facts.hpp"

#include "ptx/compile/compile.hpp"
#include "ptx/compile/flags.hpp"
#include "ptx/image/ptx_module.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/demangle.hpp"
#include "ptx/types/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace gantry::abi {
namespace {

using detail::Job;

// Every name is reserved, so that none of the source's macros can reach it.
constexpr std::string_view route_helpers = R"(

template <class _T> struct __gantry_peel { using __type = _T; };
template <class _T> struct __gantry_peel<_T*> : __gantry_peel<_T> {};
template <class _T> struct __gantry_peel<_T&> : __gantry_peel<_T> {};
template <class _T> struct __gantry_peel<_T&&> : __gantry_peel<_T> {};
template <class _T> struct __gantry_plain { using __type = _T; };
template <class _T> __device__ __gantry_plain<_T> __gantry_unqualified(const volatile _T*);
__device__ __gantry_plain<void> __gantry_unqualified(...);
template <class _T> struct __gantry_layer;
template <class _T> struct __gantry_core
    : __gantry_layer<typename decltype(__gantry_unqualified((typename __gantry_peel<_T>::__type*)0))::__type> {};
template <class _T> struct __gantry_layer { using __type = _T; };
template <class _T> struct __gantry_layer<_T*> : __gantry_core<_T> {};
template <class _T, decltype(sizeof 0) _N> struct __gantry_layer<_T[_N]> : __gantry_core<_T> {};
template <int _K, int _I, class _F> struct __gantry_nth { using __type = void; };
template <int _K, class _A, class... _R> struct __gantry_nth<_K, 0, void(_A, _R...)> { using __type = _A; };
template <int _K, int _I, class _A, class... _R>
struct __gantry_nth<_K, _I, void(_A, _R...)> : __gantry_nth<_K, _I - 1, void(_R...)> {};
template <class _T> __device__ _T* __gantry_steppable(_T*, char (*)[sizeof(_T)] = 0);
__device__ char* __gantry_steppable(const void*);
template <int _N> struct __gantry_number;
template <class _T> struct __gantry_spelled;
template <class _T> __device__ _T& __gantry_without_typedef(int _T::*);
template <class _T> __device__ __gantry_number<alignof(decltype(__gantry_without_typedef((int _T::*)0)))>*
__gantry_alignment(_T*, char (*)[sizeof(_T)] = 0);
__device__ __gantry_number<0>* __gantry_alignment(const void*);
template <int _N, class... _T> __device__ __attribute__((__used__)) void __gantry_show(_T*... __p) {
    const void* __used[] = {((decltype(__gantry_steppable(__p)))__p + 1)...};
    (void)__used;
}
)";

/// In the symbol of each such function. One that shows a type of an anonymous namespace is in a
/// scope of the compiler's, and would be dropped if it were not marked as used.
constexpr std::string_view show_mark = "13__gantry_showI";

/// NVRTC's time grows with the square of the number of functions.
constexpr std::size_t routes_per_function = 32;

/// Two parameters: a pointer to the struct, and one whose type has its alignment.
std::string parameters_for(const Route& route) {
    std::string type = route.start;
    for (const std::string& member : route.members) {
        type = fmt::format("decltype(__gantry_core<{}>::__type::{})", type, member);
    }
    if (route.is_for_spelling) {
        return fmt::format("void*, __gantry_spelled<__gantry_peel<{}>::__type>*", type);
    }
    if (route.stars) {
        return fmt::format("void*, __gantry_number<alignof(decltype({}(({}& (*)())0)()))>*",
                           std::string(*route.stars, '*'), type);
    }
    return fmt::format(
        "__gantry_core<{0}>::__type*, decltype(__gantry_alignment((__gantry_core<{0}>::__type*)0))",
        type);
}

/// Gives the pieces for the job's end, each a function with the number of its first route. It is an
/// explicit instantiation, which may name what is private, and no kernel, which could not take
/// that.
std::vector<std::string> add_routes(Job& job, std::span<const Route> routes, std::size_t each) {
    std::set<std::string> names;
    std::vector<std::string> parameters;
    for (const Route& route : routes) {
        if (!route.plain_name.empty()) {
            names.insert(route.plain_name);
        }
        parameters.push_back(parameters_for(route));
    }
    // `::name` finds what a using-directive brings in only if the source has no such name.
    job.code += fmt::format(
        "{}namespace __gantry_absent {{ enum __gantry_names {{ {} }}; }}\n"
        "using namespace __gantry_absent;\n",
        route_helpers, detail::joined(std::vector(names.begin(), names.end()), ", "));
    std::vector<std::string> functions;
    for (std::size_t first = 0; first < routes.size(); first += each) {
        const auto own =
            std::span{parameters}.subspan(first, std::min(each, routes.size() - first));
        functions.push_back(fmt::format("template __device__ void __gantry_show<{}>({});\n", first,
                                        detail::joined(own, ", ")));
    }
    return functions;
}

/// Of the kernels and variables, and of the functions that show structs.
detail::DebugInfo debug_info_in(std::string_view ptx, const std::string& name) {
    detail::Contents contents = detail::read_ptx(ptx, name);
    for (std::size_t at = 0; (at = ptx.find(show_mark, at)) != std::string_view::npos;) {
        const std::size_t end = std::min(ptx.find_first_of("( \t\n,;", at), ptx.size());
        if (ptx.substr(end).starts_with('(')) {
            const std::size_t start = ptx.find_last_of(" \t\n", at) + 1;
            contents.kernels.push_back({std::string{ptx.substr(start, end - start)}});
        }
        at = end;
    }
    contents.sort();
    return read_ptx_debug_info(ptx, name, contents);
}

/// A symbol in an anonymous namespace may change from one compile to the next.
detail::DebugInfo by_declaration(const detail::DebugInfo& info) {
    detail::DebugInfo declarations;
    for (const auto& [symbol, declared] : info) {
        declarations.emplace(detail::declaration_of(symbol), declared);
    }
    return declarations;
}

/// `all` are a kernel's parameters, and `kept` what is left of them once `__restrict__` is
/// `volatile`.
detail::Declarations with_dropped(const detail::Declarations& kept, detail::Declarations all) {
    auto next = kept.begin();
    for (detail::Declared& param : all) {
        if (next != kept.end() && next->name == param.name &&
            next->type->kind == param.type->kind) {
            param = *next++;
        } else {
            param.is_volatile = true;
        }
    }
    return all;
}

/// 4, of `__gantry_number<4>*`.
std::size_t first_argument_in(std::string_view name) {
    std::size_t number = 0;
    std::from_chars(name.begin() + (name.find('<') + 1), name.end(), number);
    return number;
}

/// The function's symbol has each struct's scope and alignment, and its debug information has the
/// members. False if they cannot be read.
bool add_shown_structs(SourceFacts& facts, std::span<const Route> routes, const std::string& symbol,
                       const detail::Declarations& told) {
    const auto spelled = detail::parameters_of(symbol);
    if (!spelled || spelled->size() != told.size()) {
        return false;
    }
    std::size_t route = first_argument_in(detail::name_of(symbol));
    for (std::size_t i = 0; i + 1 < told.size() && route < routes.size(); i += 2, ++route) {
        const detail::TypeRef& shown = told[i].type->element;
        const std::string_view second = (*spelled)[i + 1]->spelling;
        const std::size_t alignment = first_argument_in(second);
        if (routes[route].is_for_spelling) {
            const std::size_t start = second.find('<') + 1;
            facts.spellings.emplace(routes[route], second.substr(start, second.rfind('>') - start));
        } else if (routes[route].stars) {
            facts.alignments.emplace(routes[route], alignment);
        } else if (shown && (shown->kind == detail::Kind::record || shown->enumerators) &&
                   (*spelled)[i]->element) {
            detail::Type type = *shown;
            type.spelling = (*spelled)[i]->element->spelling;
            type.alignment = alignment;
            facts.shown.emplace(routes[route], share(std::move(type)));
        }
    }
    return true;
}

}  // namespace

Route Route::to_type(std::string_view name) {
    return {fmt::format(" ::{}", detail::without_anonymous_scopes(name))};
}

Route Route::to_parameter(std::string_view kernel, std::size_t index, std::size_t number) {
    const std::string written = detail::without_anonymous_scopes(kernel);
    return {fmt::format("__gantry_nth<{}, {}, decltype(::{})>::__type", number, index, written),
            detail::is_identifier(written) ? written : ""};
}

// A `__managed__` variable needs the second parentheses.
Route Route::to_variable(std::string_view name) {
    const std::string written = detail::without_anonymous_scopes(name);
    return {fmt::format("decltype((::{}))", written),
            detail::is_identifier(written) ? written : ""};
}

Route Route::then(const std::string& member) const {
    Route longer = *this;
    longer.members.push_back(member);
    return longer;
}

Route Route::to_pointee(std::size_t count) const {
    Route asking = *this;
    asking.stars = count;
    return asking;
}

Route Route::to_spelling() const {
    Route asking = *this;
    asking.is_for_spelling = true;
    return asking;
}

bool Route::can_be_written() const {
    const bool is_local =
        detail::replaced(start, ")>::__type", "").find(")::") != std::string::npos;
    return !start.empty() && !is_local && start.find_first_of("{};#\"\\\n") == std::string::npos &&
           std::ranges::all_of(members, [](const std::string& member) {
               return detail::is_identifier(detail::replaced(member, "::", ""));
           });
}

bool FactFinder::learn(const std::set<Route>& routes) {
    std::vector<Route> untried;
    std::ranges::copy_if(routes, std::back_inserter(untried),
                         [&](const Route& route) { return tried_.insert(route).second; });
    if (!has_declarations_) {
        if (try_with(untried, routes_per_function)) {
            return true;
        }
        if (!has_declarations_) {
            learn_declarations();
        }
    } else if (untried.empty()) {
        return false;
    }
    learn_what_compiles(std::move(untried));
    return true;
}

void FactFinder::learn_declarations() {
    if (try_with({}, 1)) {
        return;
    }
    facts_.restrict_is_volatile = false;
    if (!try_with({}, 1)) {
        // To go on would pass a change of names or members as no change.
        check_succeeded(compiler_->product_of(debug_job(*job_)));
        detail::fail(ErrorCode::compile_failed, "{} does not compile with debug information",
                     job_->name);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the routes
void FactFinder::learn_what_compiles(std::vector<Route> routes) {
    const auto is_dead = [&](const Route& route) { return facts_.dead_ends.contains(route); };
    if (routes.size() > 1 && try_with(routes, routes_per_function)) {
        return;
    }
    do {
        if (routes.empty() || try_with(routes, 1)) {
            return;
        }
    } while (std::erase_if(routes, is_dead) != 0);
    if (routes.size() == 1) {
        facts_.dead_ends.insert(routes.front());
        return;
    }
    const auto middle = routes.begin() + (std::ssize(routes) / 2);
    learn_what_compiles({routes.begin(), middle});
    learn_what_compiles({middle, routes.end()});
}

void FactFinder::add_dropped_parameters() {
    std::optional<detail::DebugInfo> plain;
    for (const Signature& kernel : image_->kernels()) {
        const auto told = facts_.declarations.find(detail::declaration_of(kernel.symbol()));
        if (!facts_.restrict_is_volatile || told == facts_.declarations.end() ||
            told->second.size() >= kernel.params().size()) {
            continue;
        }
        if (!plain) {
            plain = by_declaration(
                debug_info_in(compiler_->compile(debug_job(*job_), {}).ptx, job_->name));
        }
        if (const auto all = plain->find(told->first); all != plain->end()) {
            told->second = with_dropped(told->second, all->second);
        }
    }
}

bool FactFinder::try_with(std::span<const Route> routes, std::size_t each) {
    Job debug = debug_job(*job_);
    if (facts_.restrict_is_volatile) {
        debug.flags.emplace_back("--pre-include=gantry-restrict");
        debug.defines.push_back({"gantry-restrict",
                                 "#undef __restrict__\n#define __restrict__ volatile\n"
                                 "#undef __restrict\n#define __restrict volatile\n"});
    }
    const auto pieces =
        routes.empty() ? std::vector<std::string>{} : add_routes(debug, routes, each);
    const SideResult result = compiler_->compile(debug, pieces);
    if (result.ptx.empty()) {
        for (const std::size_t i : each == 1 ? result.blamed : std::set<std::size_t>{}) {
            facts_.dead_ends.insert(routes[i]);
        }
        return false;
    }
    const detail::DebugInfo info = debug_info_in(result.ptx, debug.name);

    if (!has_declarations_) {
        detail::DebugInfo declarations = by_declaration(info);
        // A `__restrict__` behind a pointer is part of the symbol.
        const auto is_told = [&](const Signature& kernel) {
            return info.contains(kernel.symbol()) ||
                   declarations.contains(detail::declaration_of(kernel.symbol()));
        };
        if (facts_.restrict_is_volatile && !std::ranges::all_of(image_->kernels(), is_told)) {
            return false;
        }
        facts_.declarations = std::move(declarations);
        add_dropped_parameters();
        has_declarations_ = true;
    }
    bool is_all_read = true;
    for (const auto& [symbol, told] : info) {
        if (symbol.find(show_mark) != std::string::npos &&
            !add_shown_structs(facts_, routes, symbol, told)) {
            is_all_read = false;
        }
    }
    // One name that is too much to read must not take the others with it.
    return is_all_read || each == 1;
}

}  // namespace gantry::abi
