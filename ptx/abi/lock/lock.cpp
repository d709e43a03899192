#include "ptx/abi/lock/lock.hpp"

#include "ptx/image/arch.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/spelling.hpp"
#include "ptx/types/type_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

namespace gantry::abi {
namespace {

/// Adds the structs whose members are not known.
void add_opaque_structs(std::set<std::string>& names, std::span<const Member> members,
                        const Definitions& types) {
    for (const Member& member : members) {
        const Type& type = member.type->resolved ? *member.type->resolved : *member.type;
        const Type& core = core_of(type);
        if (core.kind != Kind::named || core.name.empty() || is_function_pointer(type) ||
            core.name.ends_with("::") || is_bit_field(type) || detail::is_complex(core.name)) {
            continue;
        }
        const Type* found = definition_of(type, types);
        if (found == nullptr || (found->kind != Kind::integer && !found->has_members)) {
            names.insert(core.name);
        }
    }
}

void drop_pointee_alignment(Member& member) {
    if (member.type->pointee_alignment != 0) {
        Type type = *member.type;
        type.pointee_alignment = 0;
        member.type = share(std::move(type));
    }
}

}  // namespace

void Input::add(std::string architecture, Interface interface) {
    if (const Build* earlier = is_for_all ? build_for(architecture) : nullptr;
        earlier != nullptr && earlier->interface == interface) {
        return;
    }
    const auto same = std::ranges::find(builds, interface, &Build::interface);
    Build& build =
        same != builds.end() ? *same : builds.emplace_back(Build{{}, std::move(interface)});
    build.architectures.push_back(std::move(architecture));
}

const Build* Input::build_for(const std::string& architecture) const {
    const unsigned wanted = detail::parse_arch(architecture).value_or(detail::Arch{}).number;
    const Build* nearest = nullptr;
    unsigned nearest_number = 0;
    for (const Build& build : builds) {
        for (const std::string& name : build.architectures) {
            if (name == architecture) {
                return &build;
            }
            // What holds for one chip or family says nothing of the next.
            const auto arch = is_for_all ? detail::parse_arch(name) : std::nullopt;
            if (arch && arch->suffix.empty() && arch->number > nearest_number &&
                arch->number <= wanted) {
                nearest = &build;
                nearest_number = arch->number;
            }
        }
    }
    return nearest;
}

std::vector<std::string> Input::architectures() const {
    std::vector<std::string> all;
    for (const Build& build : builds) {
        all.insert(all.end(), build.architectures.begin(), build.architectures.end());
    }
    sort_architectures(all);
    return all;
}

bool Input::has_kernels() const {
    return std::ranges::any_of(builds,
                               [](const Build& build) { return !build.interface.kernels.empty(); });
}

void limit_to_version_1(std::vector<Input>& inputs) {
    for (Input& input : inputs) {
        input.compiler = Compiler::automatic;
        input.own_flags = {};
        for (auto& [architectures, interface] : input.builds) {
            for (KernelEntry& kernel : interface.kernels) {
                kernel.bounds.max_cluster_blocks = 0;
                std::ranges::for_each(kernel.params, drop_pointee_alignment);
            }
            for (VariableEntry& variable : interface.variables) {
                variable.is_managed = false;
                drop_pointee_alignment(variable.value);
            }
            for (auto& [key, definition] : interface.types) {
                definition.enumerators.reset();
                definition.alignment = 0;
                std::ranges::for_each(definition.members, drop_pointee_alignment);
            }
        }
    }
}

std::string type_label(const Type& type) {
    if (!type.spelling.empty()) {
        return type.spelling;
    }
    return is_opaque(type) ? fmt::format("{}-byte {}", type.size, describe_type(type))
                           : describe_type(type);
}

std::string declaration(const KernelEntry& kernel) {
    if (kernel.knowledge < Knowledge::types) {
        return kernel.name;
    }
    std::vector<std::string> list;
    list.reserve(kernel.params.size());
    for (const Member& param : kernel.params) {
        list.push_back(detail::declared_as(type_label(*param.type), param.name));
    }
    return fmt::format("{}({})", kernel.name, detail::joined(list, ", "));
}

std::tuple<bool, unsigned, std::string> rank_of(const std::string& architecture) {
    const detail::Arch arch = detail::parse_arch(architecture).value_or(detail::Arch{});
    return {arch.is_virtual, arch.number, arch.suffix};
}

void sort_architectures(std::vector<std::string>& names) {
    std::ranges::sort(names, {}, rank_of);
    names.erase(std::ranges::unique(names).begin(), names.end());
}

std::vector<std::string> Lock::architectures() const {
    std::vector<std::string> all;
    for (const Input& input : inputs) {
        std::ranges::copy(input.architectures(), std::back_inserter(all));
    }
    sort_architectures(all);
    return all;
}

std::vector<std::string> blind_spots_of(const Input& input) {
    std::array<std::size_t, 2> most{};  // kernels with no types, and with no names
    std::set<std::string> opaque_structs;
    std::set<std::string> untold_alignments;
    for (const Build& build : input.builds) {
        const Interface& interface = build.interface;
        std::array<std::size_t, 2> counts{};
        for (const KernelEntry& kernel : interface.kernels) {
            if (kernel.knowledge == Knowledge::declarations) {
                add_opaque_structs(opaque_structs, kernel.params, interface.types);
            } else if (!kernel.params.empty()) {
                ++counts.at(kernel.knowledge == Knowledge::types ? 1 : 0);
            }
        }
        for (const VariableEntry& variable : interface.variables) {
            add_opaque_structs(opaque_structs, {&variable.value, 1}, interface.types);
        }
        for (const auto& entry : interface.types) {
            add_opaque_structs(opaque_structs, entry.second.members, interface.types);
        }
        untold_alignments.insert(interface.untold_alignments.begin(),
                                 interface.untold_alignments.end());
        most = {std::max(most[0], counts[0]), std::max(most[1], counts[1])};
    }
    std::vector<std::string> spots;
    if (most[0] != 0) {
        spots.push_back(
            fmt::format("it tells no types for {}, so a check may miss a change at the "
                        "same size; a lock of its source would not",
                        detail::counted(most[0], "kernel")));
    }
    if (most[1] != 0) {
        spots.push_back(
            fmt::format("it tells no names or members for {}, so a check may miss a "
                        "swap; a lock of its source would not",
                        detail::counted(most[1], "kernel")));
    }
    if (!opaque_structs.empty()) {
        spots.push_back(fmt::format(
            "it does not tell what is in {}, so a check cannot see inside",
            detail::first_few(std::vector(opaque_structs.begin(), opaque_structs.end()), ", ")));
    }
    if (!untold_alignments.empty()) {
        spots.push_back(fmt::format(
            "it does not tell whether a typedef aligns the {} that an overloaded or unnamed kernel "
            "points to, so a check may miss a change there",
            detail::first_few(std::vector(untold_alignments.begin(), untold_alignments.end()),
                              ", ")));
    }
    if (input.compiler == Compiler::nvcc) {
        spots.emplace_back("it is locked as nvcc compiles it, so a check needs nvcc");
    }
    if (std::string templates = open_templates_of(input); !templates.empty()) {
        spots.push_back(std::move(templates));
    }
    return spots;
}

std::string open_templates_of(const Input& input) {
    if (input.builds.empty()) {
        return {};
    }
    // One that is under an `#if` has no instance for the other architectures.
    std::vector<std::string> names;
    for (const std::string& name : input.builds.front().interface.open_templates) {
        if (std::ranges::all_of(input.builds, [&](const Build& build) {
                return build.interface.open_templates.contains(name);
            })) {
            names.push_back(detail::printable(name));
        }
    }
    return names.empty() ? ""
                         : fmt::format(
                               "it does not tell which instances of {} are launched, so a check "
                               "misses them unless --instantiate names them",
                               detail::first_few(names, ", "));
}

}  // namespace gantry::abi
