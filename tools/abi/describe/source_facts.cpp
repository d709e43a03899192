#include "tools/abi/describe/source_facts.hpp"

#include "ptx/compile/compile.hpp"
#include "ptx/compile/flags.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/log.hpp"
#include "ptx/host/wording.hpp"
#include "ptx/image/ptx_debug.hpp"
#include "ptx/image/ptx_module.hpp"
#include "ptx/types/demangle.hpp"
#include "ptx/types/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gantry::abi {
namespace {

using detail::Job;
using detail::Product;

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
template <int _I, class _F> struct __gantry_nth { using __type = void; };
template <class _A, class... _R> struct __gantry_nth<0, void(_A, _R...)> { using __type = _A; };
template <int _I, class _A, class... _R>
struct __gantry_nth<_I, void(_A, _R...)> : __gantry_nth<_I - 1, void(_R...)> {};
template <class _T, int = sizeof(_T)> __device__ const void* __gantry_use(_T* __p) { return __p + 1; }
__device__ inline const void* __gantry_use(const void* __p) { return __p; }
)";

std::string route_kernel(std::size_t number) {
    return fmt::format("__gantry_show_{}", number);
}

/// Defines a kernel that takes a pointer to the struct. A member that is private leads to `void`.
std::string route_declaration(const Route& route, std::size_t number) {
    std::string text;
    std::string type = fmt::format("__gantry_core<{}>::__type", route.start);
    for (std::size_t step = 0; step < route.members.size(); ++step) {
        const std::string function = fmt::format("__gantry_step_{}_{}", number, step);
        text += fmt::format(
            "template <class _T> __device__ __gantry_core<decltype(_T::{})> {}(_T*);\n"
            "__device__ __gantry_core<void> {}(...);\n",
            route.members[step], function, function);
        type = fmt::format("decltype({}(({}*)0))::__type", function, type);
    }
    return text + fmt::format("__global__ void {}({}* __p) {{ __gantry_use(__p); }}\n",
                              route_kernel(number), type);
}

void add_routes(Job& job, std::span<const Route> routes) {
    std::set<std::string> names;
    std::string declarations;
    std::size_t number = 0;
    for (const Route& route : routes) {
        if (!route.plain_name.empty()) {
            names.insert(route.plain_name);
        }
        declarations += route_declaration(route, number++);
    }
    // `::name` finds what a using-directive brings in only if the source has no such name.
    job.code += fmt::format(
        "{}namespace __gantry_absent {{ enum __gantry_names {{ {} }}; }}\n"
        "using namespace __gantry_absent;\n{}",
        route_helpers, detail::joined(std::vector(names.begin(), names.end()), ", "), declarations);
}

/// With no PTX if it does not compile. Only what is made of it is worth a place in the cache.
Product attempt(Job job, detail::Worker& worker, Sources& sources) {
    job.use_cache = false;
    Product product = compile_job(std::move(job), &worker).product;
    // A worker that has died tells of no headers, and may do better next time.
    if (product.failure && product.failure->code() == ErrorCode::compile_failed &&
        !product.dependencies.empty()) {
        detail::log_debug("{}", product.failure->what());
        product.failure.reset();
    }
    check_succeeded(product);

    // A header that has changed since the first compile is then there twice, and never holds.
    const auto key_for = [](const detail::Dependency& one) {
        return std::tuple{one.root, one.path, one.content};
    };
    std::set<decltype(key_for({}))> known;
    std::ranges::transform(sources.dependencies, std::inserter(known, known.end()), key_for);
    std::ranges::copy_if(product.dependencies, std::back_inserter(sources.dependencies),
                         [&](const auto& one) { return !known.contains(key_for(one)); });
    sources.is_repeatable = sources.is_repeatable && product.is_repeatable;
    return product;
}

/// The kernel's symbol has the struct's scope, and its debug information has the members.
detail::TypeRef shown_struct(const std::string& symbol, const detail::Declarations& told) {
    const auto spelled = detail::parameters_of(symbol);
    if (told.size() != 1 || !told[0].type->element || !spelled || spelled->size() != 1 ||
        !spelled->front()->element) {
        return nullptr;
    }
    detail::Type type = *told[0].type->element;
    type.spelling = spelled->front()->element->spelling;
    return type.kind == detail::Kind::record ? share(std::move(type)) : nullptr;
}

}  // namespace

Route Route::to_type(std::string_view name) {
    return {fmt::format(" ::{}", detail::without_anonymous_scopes(name))};
}

Route Route::to_parameter(std::string_view kernel, std::size_t index) {
    Route route = to_variable(kernel);
    route.start = fmt::format("__gantry_nth<{}, {}>::__type", index, route.start);
    return route;
}

Route Route::to_variable(std::string_view name) {
    const std::string written = detail::without_anonymous_scopes(name);
    return {fmt::format("decltype(::{})", written), detail::is_identifier(written) ? written : ""};
}

Route Route::then(const std::string& member) const {
    Route longer = *this;
    longer.members.push_back(member);
    return longer;
}

bool Route::can_be_written() const {
    const bool is_local =
        detail::replaced(start, ")>::__type", "").find(")::") != std::string::npos;
    return !start.empty() && !is_local && start.find_first_of("{};#\"\\\n") == std::string::npos &&
           std::ranges::all_of(members, detail::is_identifier);
}

bool Learner::learn(const std::set<Route>& routes) {
    std::vector<Route> untried;
    std::ranges::copy_if(routes, std::back_inserter(untried),
                         [&](const Route& route) { return tried_.insert(route).second; });
    if (!has_declarations_) {
        if (try_with(untried)) {
            return true;
        }
        learn_declarations();
    } else if (untried.empty()) {
        return false;
    }
    learn_what_compiles(untried);
    return true;
}

void Learner::learn_declarations() {
    if (try_with({})) {
        return;
    }
    facts_.restrict_is_volatile = false;
    if (!try_with({})) {
        // To go on would pass a change of names or members as no change.
        check_succeeded(compile_job(debug_job(*job_), worker_).product);
        detail::fail(ErrorCode::compile_failed, "{} does not compile with debug information",
                     job_->name);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the routes
void Learner::learn_what_compiles(std::span<const Route> routes) {
    if (routes.empty() || try_with(routes)) {
        return;
    }
    if (routes.size() == 1) {
        facts_.dead_ends.insert(routes.front());
        return;
    }
    learn_what_compiles(routes.first(routes.size() / 2));
    learn_what_compiles(routes.subspan(routes.size() / 2));
}

bool Learner::try_with(std::span<const Route> routes) {
    Job debug = debug_job(*job_);
    if (facts_.restrict_is_volatile) {
        debug.flags.emplace_back("--pre-include=gantry-restrict");
        debug.defines.push_back({"gantry-restrict",
                                 "#undef __restrict__\n#define __restrict__ volatile\n"
                                 "#undef __restrict\n#define __restrict volatile\n"});
    }
    if (!routes.empty()) {
        add_routes(debug, routes);
    }
    const Product product = attempt(debug, *worker_, *sources_);
    if (product.ptx.empty()) {
        return false;
    }
    const detail::DebugInfo info =
        read_ptx_debug_info(product.ptx, debug.name, detail::read_ptx(product.ptx, debug.name));

    if (!has_declarations_) {
        // A symbol in an anonymous namespace may change from one compile to the next.
        detail::DebugInfo declarations;
        for (const auto& [symbol, declared] : info) {
            declarations.emplace(detail::declaration_of(symbol), declared);
        }
        // A `__restrict__` behind a pointer is part of the symbol.
        const auto is_told = [&](const Signature& kernel) {
            return info.contains(kernel.symbol()) ||
                   declarations.contains(detail::declaration_of(kernel.symbol()));
        };
        if (facts_.restrict_is_volatile && !std::ranges::all_of(image_->kernels(), is_told)) {
            return false;
        }
        facts_.declarations = std::move(declarations);
        has_declarations_ = true;
    }
    std::map<std::string, const Route*> by_kernel;
    for (const Route& route : routes) {
        by_kernel.emplace(route_kernel(by_kernel.size()), &route);
    }
    for (const auto& [symbol, told] : info) {
        const auto route = by_kernel.find(detail::name_of(symbol));
        if (auto type = route == by_kernel.end() ? nullptr : shown_struct(symbol, told)) {
            facts_.structs.emplace(*route->second, std::move(type));
        }
    }
    return true;
}

}  // namespace gantry::abi
