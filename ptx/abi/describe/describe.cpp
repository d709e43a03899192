#include "ptx/abi/describe/describe.hpp"

#include "ptx/abi/describe/source_facts.hpp"
#include "ptx/abi/describe/type_table.hpp"
#include "ptx/abi/lock/lock.hpp"
#include "ptx/image/image.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/signature/variable_lookup.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/types/demangle.hpp"
#include "ptx/types/spelling.hpp"
#include "ptx/types/type.hpp"
#include "ptx/types/type_text.hpp"

#include <algorithm>
#include <iterator>
#include <list>
#include <optional>
#include <set>
#include <string>
#include <tuple>

namespace gantry::abi {
namespace {

using detail::Declarations;
using detail::TypeText;

/// Empty for what is private to a file, since its symbol has a hash of the file's path or content.
std::string lasting_symbol(std::string_view symbol) {
    const auto has = [&](std::string_view part) {
        return symbol.find(part) != std::string_view::npos;
    };
    return has("_GLOBAL__N_") || has("_INTERNAL_") || has("__nv_static_")
               ? ""
               : detail::clean_text(symbol);
}

/// False for the toolkit's and the compiler's variables, and for a function's static ones.
bool is_for_callers(const detail::VariableRecord& variable, std::string_view name) {
    return !detail::is_toolkits_variable(name) && name.find(")::") == std::string_view::npos &&
           !variable.symbol.starts_with("_ZZ") && !variable.symbol.starts_with("_ZT") &&
           !variable.symbol.starts_with("_ZG") && !variable.symbol.starts_with("__nv_reserved");
}

bool is_const(const detail::Type& whole) {
    const detail::Type* type = &whole;
    while (type->kind == detail::Kind::array && type->element) {
        type = type->element.get();
    }
    if (type->kind == detail::Kind::pointer) {
        return type->spelling.ends_with(" const") || type->spelling.ends_with('&');
    }
    return TypeText{whole.spelling}.qualifiers.find("const") != std::string_view::npos;
}

/// Entries with one name and symbol keep their order. A list does that: with libstdc++ 12, clang
/// warns about every use of `std::stable_sort`.
template <class Entry>
void sort_entries(std::vector<Entry>& entries) {
    std::list<Entry> list(std::move_iterator{entries.begin()}, std::move_iterator{entries.end()});
    list.sort([](const Entry& left, const Entry& right) {
        return std::tie(left.name, left.symbol) < std::tie(right.name, right.symbol);
    });
    list.unique();
    entries.assign(std::move_iterator{list.begin()}, std::move_iterator{list.end()});
}

class Describer {
public:
    Describer(const Image& image, const SourceFacts* facts, const SourceNames& names)
        : facts_{facts}, names_{&names}, table_{facts, names} {
        for (const Signature& kernel : image.kernels()) {
            add_kernel(*detail::Access::state(kernel));
        }
        for (const detail::Builds& module : detail::Access::state(image)->modules) {
            for (const detail::VariableRecord& variable : module.front()->contents().variables) {
                add_variable(*module.front(), variable);
            }
        }
        table_.finish(interface_);
        sort_entries(interface_.kernels);
        sort_entries(interface_.variables);
    }

    [[nodiscard]] Description take() { return {std::move(interface_), table_.routes()}; }

private:
    [[nodiscard]] std::optional<Declarations> told_of(std::string_view symbol) const {
        return declarations_in(facts_->declarations, detail::declaration_of(symbol));
    }

    [[nodiscard]] detail::KnownParams known_params_of(const detail::SignatureState& kernel) const {
        if (facts_ == nullptr) {
            return kernel.everything();
        }
        const auto told = told_of(kernel.symbol);
        return told ? with_debug_info(kernel.known, kernel.params, *told) : kernel.known;
    }

    [[nodiscard]] Route route_to(const detail::SignatureState& kernel, std::size_t index) const {
        if (facts_ == nullptr) {
            return {};
        }
        // Many kernels share the route by a type's name, but source cannot write every name.
        if (kernel.known.knowledge >= Knowledge::types) {
            Route route = Route::to_type(TypeText{kernel.known.params[index].type->spelling}.name);
            if (route.can_be_written() && !facts_->dead_ends.contains(route)) {
                return route;
            }
        }
        return Route::to_parameter(written_name_of(kernel), index);
    }

    [[nodiscard]] std::string_view written_name_of(const detail::SignatureState& kernel) const {
        const auto written = names_->functions.find(kernel.symbol);
        const bool has_one_place =
            written != names_->functions.end() && written->second.size() == 1;
        return has_one_place ? *written->second.begin() : kernel.name;
    }

    [[nodiscard]] std::string written_type_of(const detail::SignatureState& kernel,
                                              std::size_t index, const Type& type) {
        const Type& in_symbol = *kernel.known.params[index].type;
        if (facts_ == nullptr) {
            return {};
        }
        return kernel.known.knowledge >= Knowledge::types && !in_symbol.is_unresolved
                   ? table_.written_type(type, {}, in_symbol.spelling)
                   : table_.written_type(type, Route::to_parameter(written_name_of(kernel), index));
    }

    void add_kernel(const detail::SignatureState& kernel) {
        const detail::KnownParams known = known_params_of(kernel);
        KernelEntry entry{detail::clean_text(kernel.name), lasting_symbol(kernel.symbol),
                          known.knowledge, kernel.bounds};
        entry.argument_types = table_.enums_in_arguments(kernel.name);
        entry.params.reserve(kernel.params.size());
        for (std::size_t i = 0; i < kernel.params.size(); ++i) {
            const Param& param = kernel.params[i];
            const Route own =
                names_->may_align_typedefs
                    ? Route::to_parameter(written_name_of(kernel), i, interface_.kernels.size() + 1)
                    : Route{};
            const Route route = route_to(kernel, i);
            const std::string written = written_type_of(kernel, i, *known.params[i].type);
            table_.add_types_in(entry.argument_types, written);
            entry.params.push_back(table_.member_for(known.params[i], param.offset(), param.size(),
                                                     route, own, written));
        }
        interface_.kernels.push_back(std::move(entry));
    }

    void add_variable(const detail::Code& code, const detail::VariableRecord& variable) {
        const std::string name = detail::name_of(variable.symbol);
        if (!is_for_callers(variable, detail::without_anonymous_scopes(name))) {
            return;
        }
        const auto told =
            facts_ == nullptr ? code.debug_info_for(variable.symbol) : told_of(variable.symbol);
        detail::Declared declared;
        if (told && told->size() == 1 && told->front().type->size == variable.size) {
            declared.type = told->front().type;
        }
        if (facts_ != nullptr && variable.space == MemorySpace::global && told &&
            told->size() == 1 && is_const(*told->front().type) &&
            !names_->on_device.contains(detail::unscoped(name))) {
            interface_.constants.insert(detail::clean_text(name));
            return;
        }
        const Route route = facts_ == nullptr ? Route{} : Route::to_variable(name);
        const std::string written = table_.written_type(*declared.type, route);
        Member value = table_.member_for(declared, 0, variable.size, route, route, written);
        std::vector<std::string> mentioned = table_.enums_in_arguments(name);
        table_.add_types_in(mentioned, written);
        interface_.variables.push_back({detail::clean_text(name), lasting_symbol(variable.symbol),
                                        variable.space, std::move(value), variable.is_managed,
                                        std::move(mentioned)});
    }

    const SourceFacts* facts_;
    const SourceNames* names_;
    TypeTable table_;
    Interface interface_;
};

}  // namespace

Interface describe(const Image& image) {
    return Describer{image, nullptr, {}}.take().interface;
}

Description describe(const Image& image, const SourceFacts& facts, const SourceNames& names) {
    return Describer{image, &facts, names}.take();
}

}  // namespace gantry::abi
