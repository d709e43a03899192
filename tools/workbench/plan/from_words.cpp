#include "tools/workbench/plan/from_words.hpp"

#include "ptx/check/packing.hpp"
#include "ptx/check/variables.hpp"
#include "ptx/check/words.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/signature/type_code.hpp"
#include "ptx/signature/variable_lookup.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/plan/members.hpp"

#include <gantry/unchecked.hpp>

#include <algorithm>
#include <map>

namespace gantry::workbench {
namespace {

using detail::printable;

/// By path, so a whole comes before its parts.
using WordsByPath = std::map<std::string, std::string>;

std::size_t index_of(const Assignment& word, const std::vector<std::string>& names,
                     const Signature& signature) {
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (word.name == names[i] || word.name == std::to_string(i + 1)) {
            return i;
        }
    }
    const std::vector<std::size_t> near = detail::near_names(names, word.name);
    std::string advice =
        near.empty() ? "" : fmt::format("; did you mean {}?", printable(names[near[0]]));
    if (signature.knowledge() != Knowledge::declarations) {
        advice = "; the code tells no names, so use a number, as in 1=VALUE";
    }
    detail::fail(ErrorCode::arguments_refused, "{}\nit has no parameter called {}{}",
                 detail::summary_of(signature), printable(word.name), advice);
}

/// Those with no name fill the parameters that are not named, in order.
std::vector<WordsByPath> words_by_parameter(const std::vector<std::string>& arguments,
                                            const std::vector<std::string>& names,
                                            const Signature& signature) {
    std::vector<WordsByPath> given(names.size());
    std::vector<std::string> unnamed;
    for (const std::string& argument : arguments) {
        const Assignment word = parse_assignment(argument);
        if (word.name.empty()) {
            unnamed.push_back(word.value);
        } else if (const std::size_t i = index_of(word, names, signature);
                   !given[i].emplace(word.path, word.value).second) {
            detail::refuse_argument(signature, i, "is given twice");
        }
    }
    const auto open = static_cast<std::size_t>(std::ranges::count(given, WordsByPath{}));
    if (unnamed.size() > open || (open == names.size() && unnamed.size() != open)) {
        detail::refuse_count(signature, names.size() - open + unnamed.size());
    }
    for (std::size_t i = 0, next = 0; i < given.size(); ++i) {
        if (given[i].empty() && next == unnamed.size()) {
            detail::refuse_argument(signature, i, "is missing");
        }
        if (given[i].empty()) {
            given[i].emplace("", unnamed[next++]);
        }
    }
    return given;
}

bool is_in_parts(const WordsByPath& words) {
    return !words.rbegin()->first.empty() || words.begin()->second.starts_with('{');
}

Refuse refusal_of(const Signature& signature, std::size_t index) {
    return [&signature, index](const std::string& problem) {
        detail::refuse_argument(signature, index, problem);
    };
}

/// By the rules of any launch, and with its messages. Buffers and structs are zeros so far.
std::vector<std::byte> packed_scalars(const std::vector<WordsByPath>& given,
                                      const Signature& signature) {
    std::vector<Value> values;
    for (const WordsByPath& words : given) {
        const std::string& word = words.begin()->second;
        if (is_in_parts(words)) {
            const std::vector<std::byte> zeros(signature.params()[values.size()].size());
            values.emplace_back(unchecked(std::span{zeros}));
        } else {
            values.push_back(scalar_for_launch(parse_buffer(word) ? "null" : word,
                                               refusal_of(signature, values.size())));
        }
    }
    return detail::pack_values(signature, values);
}

void add_params(Plan& plan, const std::vector<std::string>& arguments, const Signature& signature,
                BufferMaker& buffers) {
    const detail::Declarations& declared = detail::Access::state(signature)->everything().params;
    std::vector<std::string> names;
    for (const detail::Declared& one : declared) {
        names.push_back(one.name.empty() ? std::to_string(names.size() + 1) : one.name);
    }
    const std::vector<WordsByPath> given = words_by_parameter(arguments, names, signature);
    const std::vector<std::byte> block = packed_scalars(given, signature);
    const std::vector<std::string> codes = type_codes(signature);
    for (std::size_t i = 0; i < names.size(); ++i) {
        const Param& param = signature.params()[i];
        const Target whole{declared[i].type.get(), param.offset(), param.size(), names[i]};
        const Refuse refuse = refusal_of(signature, i);
        LaunchArgument passed{
            names[i],
            codes[i],
            {reinterpret_cast<const char*>(block.data()) + param.offset(), param.size()}};
        if (is_in_parts(given[i])) {
            ValueBuilder builder{whole, buffers, refuse};
            for (const auto& [path, word] : given[i]) {
                builder.set(part_of(whole, path, refuse), word);
            }
            Contents value = builder.finish();
            passed.bytes = std::move(value.bytes);
            passed.links = std::move(value.links);
        } else if (const auto buffer = parse_buffer(given[i].begin()->second)) {
            passed.links = {{0, buffers.add(*buffer, whole, refuse).region, 0}};
        }
        plan.params.push_back(std::move(passed));
    }
}

Region variable_region(const std::string& setting, const Image& image, BufferMaker& buffers) {
    const Assignment word = parse_assignment(setting);
    if (word.name.empty()) {
        detail::fail(ErrorCode::bad_request, "--set takes NAME=VALUE, not '{}'",
                     printable(setting));
    }
    const detail::TypedVariable variable = with_type(detail::locate_variable(image, word.name));
    check_writable(variable);
    const Refuse refuse = [&](const std::string& problem) {
        refuse_variable(variable, "it " + problem);
    };
    const auto buffer = parse_buffer(word.value);
    const detail::Type number_told{.kind = variable.number, .size = variable.size};
    const detail::Type* type =
        !buffer && is_number(number_told) ? &number_told : variable.type.get();
    const Target part = part_of({type, 0, variable.size, variable.name}, word.path, refuse);
    Region region;
    if (buffer && part.type->kind != detail::Kind::pointer) {
        region = buffers.contents_of(*buffer, part, refuse);
    } else {
        ValueBuilder builder{part, buffers, refuse};
        builder.set(part, word.value);
        const auto number = detail::uniform_number(*part.type);
        const NumberFormat element = number ? *number : NumberFormat{};
        region.start = builder.finish();
        region.name = part.name;
        region.layout = {element, {part.size / element.bytes()}};
    }
    region.variable = variable.name;
    region.offset = part.offset;
    region.variable_bytes = variable.size;
    return region;
}

/// With no name, the one output.
Region& output_called(const std::string& name, Plan& plan) {
    const auto all_that = [&](const auto& is_meant) {
        std::vector<Region*> found;
        for (Region& region : plan.regions) {
            if (is_meant(region)) {
                found.push_back(&region);
            }
        }
        return found;
    };
    const std::vector<Region*> writable =
        all_that([](const Region& one) { return one.use != Use::read; });
    std::vector<Region*> meant = all_that([&](const Region& one) {
        return name.empty() ? one.use == Use::result : one.use != Use::read && one.name == name;
    });
    for (std::size_t i = 0; i < plan.params.size(); ++i) {
        if (name == std::to_string(i + 1) && plan.params[i].links.size() == 1) {
            meant = {&plan.regions[plan.params[i].links.front().region]};
        }
    }
    meant = meant.empty() && name.empty() ? writable : meant;
    if (meant.size() != 1) {
        std::vector<std::string> names(writable.size());
        std::ranges::transform(writable, names.begin(), &Region::name);
        detail::fail(ErrorCode::bad_request,
                     "--expect needs NAME=FILE for an output{}; the kernel can write {}",
                     name.empty() ? "" : fmt::format(", which {} is not", printable(name)),
                     names.empty() ? "no buffer" : printable(detail::first_few(names, ", ")));
    }
    return *meant.front();
}

}  // namespace

Plan plan_from_words(const PlanWords& words, const Build& build) {
    Plan plan;
    BufferMaker buffers{plan, words.seed};
    add_params(plan, words.arguments, build.signature, buffers);
    for (const std::string& setting : words.variables) {
        Region region = variable_region(setting, build.image, buffers);
        plan.regions.push_back(std::move(region));
    }
    for (const std::string& reference : words.references) {
        const Assignment word = parse_assignment(reference);
        Region& region = output_called(word.name + word.path, plan);
        if (region.expected) {
            detail::fail(ErrorCode::bad_request, "{} has two references", printable(region.name));
        }
        region.expected = expected_contents(region, word.value);
        region.use = Use::result;
    }
    return plan;
}

}  // namespace gantry::workbench
