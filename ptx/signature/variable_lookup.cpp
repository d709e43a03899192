#include "ptx/signature/variable_lookup.hpp"

#include "ptx/os/access.hpp"
#include "ptx/signature/symbol_name.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/demangle.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace gantry::detail {

LocatedVariable locate_variable(const Image& image, std::string_view name) {
    std::map<std::string_view, std::vector<LocatedVariable>> by_symbol;
    for (const Builds& module : Access::state(image)->modules) {
        for (const VariableRecord& record : module.front()->contents().variables) {
            by_symbol[record.symbol].push_back({module.front(), &record});
        }
    }
    std::vector<std::string> symbols;
    symbols.reserve(by_symbol.size());
    for (const auto& entry : by_symbol) {
        symbols.emplace_back(entry.first);
    }

    const auto index = find_symbol({symbols, "variable", image.name()}, name);
    if (!index) {
        std::erase_if(symbols, [](const auto& one) { return is_toolkits_variable(name_of(one)); });
        throw Error{ErrorCode::not_found,
                    no_such_symbol({symbols, "variable", image.name()}, name)};
    }
    const std::vector<LocatedVariable>& copies = by_symbol.at(symbols[*index]);
    if (copies.size() > 1) {
        fail(ErrorCode::not_found,
             "{} has a variable called {} in each of {} modules; load the one that is meant, from "
             "Image::parts",
             image.name(), printable(name), copies.size());
    }
    return copies.front();
}

TypedVariable without_type(const LocatedVariable& variable) {
    return {name_of(variable.record->symbol), variable.record->size};
}

TypedVariable with_type(const LocatedVariable& variable) {
    TypedVariable typed = without_type(variable);
    const auto debug = variable.code->debug_info_for(variable.record->symbol);
    if (debug && debug->size() == 1 && debug->front().type->size == typed.size) {
        typed.type = debug->front().type;
    } else {
        typed.number = variable.code->kind_of(*variable.record);
    }
    return typed;
}

}  // namespace gantry::detail
