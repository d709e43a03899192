#include "ptx/image/declarations.hpp"

#include "ptx/types/demangle.hpp"

#include <algorithm>

namespace gantry::detail {
namespace {

/// A `long double` takes 16 bytes in device memory, but a kernel is passed a `double`.
Type as_parameter(Type type) {
    if (type.kind == Kind::long_double) {
        type.kind = Kind::floating;
        type.size = type.alignment = 8;
    }
    return type;
}

bool agrees(const Type& type, const Type& told, std::size_t size) {
    const bool kinds_clash = (is_floating(type) && type.size > 2 && told.kind == Kind::integer) ||
                             (is_integer(type) && is_floating(told));
    return (type.size == size || (type.size == 0 && type.kind <= Kind::named)) && !kinds_clash;
}

/// A type from a mangled name, completed by how the image passes it.
Type with_kind(Type type, const Type& told, std::size_t size) {
    type.size = size;
    if (type.kind == Kind::unknown) {
        Type passed = told;
        passed.spelling = std::move(type.spelling);
        passed.is_unresolved = type.is_unresolved;
        return passed;
    }
    if (type.kind == Kind::named && told.kind == Kind::bytes) {
        type.kind = Kind::record;
    } else if (type.kind == Kind::named &&
               (told.kind == Kind::integer || told.kind == Kind::word)) {
        type.kind = Kind::integer;
    }
    return type;
}

/// Mangled names spell types exactly, and debug information knows what is in them.
// NOLINTNEXTLINE(misc-no-recursion): every reader bounds the depth of its types
TypeRef with_structure(const TypeRef& known, const TypeRef& debug) {
    if (known->kind < Kind::named || known->spelling.empty()) {
        return debug;
    }
    if (known->element && debug->element) {
        Type outer = *known;
        outer.element = with_structure(known->element, debug->element);
        outer.size = debug->size;
        outer.is_to_typedef = debug->is_to_typedef;
        return share(std::move(outer));
    }
    if (known->is_unresolved && known->tag.empty() && is_number(*debug)) {
        Type number = *debug;
        number.spelling = known->spelling;
        return share(std::move(number));
    }
    if (known->tag.empty() || known->is_standard || debug->kind < Kind::named) {
        return known;
    }
    Type named = *debug;
    named.spelling = known->spelling;
    named.tag = known->tag;
    named.arguments = known->arguments;
    return share(std::move(named));
}

Knowledge knowledge_of_kinds(const Declarations& params) {
    const auto is_told = [](const Declared& param) { return param.type->kind != Kind::unknown; };
    return std::ranges::any_of(params, is_told) ? Knowledge::kinds : Knowledge::sizes;
}

}  // namespace

KnownParams known_params_of(const KernelRecord& kernel) {
    KnownParams told{{}, Knowledge::sizes};
    for (const ParamRecord& param : kernel.params) {
        told.params.push_back(param.declared);
    }
    told.knowledge = knowledge_of_kinds(told.params);

    const auto types =
        kernel.probe.empty() ? parameters_of(kernel.symbol) : parameters_of_argument(kernel.probe);
    if (!types || types->size() != kernel.params.size()) {
        return told;
    }
    KnownParams typed{told.params, Knowledge::types};
    for (std::size_t i = 0; i < types->size(); ++i) {
        Type type = as_parameter(*(*types)[i]);
        const ParamRecord& param = kernel.params[i];
        if (!agrees(type, *param.declared.type, param.size)) {
            return told;
        }
        typed.params[i].type = share(with_kind(std::move(type), *param.declared.type, param.size));
    }
    return typed;
}

KnownParams with_debug_info(const KnownParams& known, std::span<const Param> params,
                            const Declarations& debug) {
    if (debug.size() != params.size()) {
        return known;
    }
    KnownParams full{debug, Knowledge::declarations};
    for (std::size_t i = 0; i < params.size(); ++i) {
        Type type = as_parameter(*debug[i].type);
        if (!agrees(type, *known.params[i].type, params[i].size())) {
            return known;
        }
        const TypeRef described = share(std::move(type));
        const TypeRef& told = known.params[i].type;
        if (described->kind == Kind::unknown) {
            full.params[i].type = told;
            continue;
        }
        full.params[i].type = with_structure(told, described);
        if (told->is_unresolved) {
            Type whole = *full.params[i].type;
            whole.resolved = described;
            full.params[i].type = share(std::move(whole));
        }
    }
    return full;
}

bool has_only_plain_types(const KernelRecord& kernel) {
    const KnownParams known = known_params_of(kernel);
    return known.knowledge == Knowledge::types &&
           std::ranges::all_of(known.params, [](const Declared& param) {
               return is_number(*param.type) || param.type->kind == Kind::pointer;
           });
}

bool same_param_sizes(const KernelRecord& a, const KernelRecord& b) {
    return std::ranges::equal(a.params, b.params, {}, &ParamRecord::size, &ParamRecord::size);
}

void add_ptx_kinds(KernelRecord& cubin, const KernelRecord& ptx) {
    if (!same_param_sizes(cubin, ptx)) {
        return;
    }
    for (std::size_t i = 0; i < cubin.params.size(); ++i) {
        Declared& declared = cubin.params[i].declared;
        const Declared& told = ptx.params[i].declared;
        cubin.params[i].alignment = ptx.params[i].alignment;
        declared.name = told.name;
        if (told.type->kind != Kind::unknown && declared.type->kind != Kind::pointer) {
            declared.type = told.type;
        }
    }
}

}  // namespace gantry::detail
