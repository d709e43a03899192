#include "tools/abi/model.hpp"

#include "ptx/host/wording.hpp"
#include "ptx/image/arch.hpp"
#include "ptx/types/spelling.hpp"
#include "tools/abi/type_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace gantry::abi {

void Input::add(std::string architecture, Interface interface) {
    const auto same = std::ranges::find(builds, interface, &Build::interface);
    Build& build =
        same != builds.end() ? *same : builds.emplace_back(Build{{}, std::move(interface)});
    build.architectures.push_back(std::move(architecture));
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

const Definitions::value_type* definition_of(const Slot& slot, const Definitions& types) {
    if (types.empty() || slot.type.empty()) {
        return nullptr;
    }
    const auto found = slot.definition.empty() ? types.find(TypeText{slot.type}.name)
                                               : types.find(slot.definition);
    return found == types.end() ? nullptr : &*found;
}

const std::vector<Slot>* members_of(const Slot& slot, const Definitions& types) {
    const auto* found = definition_of(slot, types);
    if (found == nullptr || !TypeText{slot.type}.shape().empty()) {
        return nullptr;
    }
    const auto& members = found->second.members;
    return members ? &*members : nullptr;
}

std::string type_label(const Slot& slot) {
    if (!slot.type.empty()) {
        return slot.type;
    }
    const detail::Type type{.kind = slot.kind, .size = slot.size};
    return is_opaque(type) ? fmt::format("{}-byte {}", slot.size, describe_type(type))
                           : describe_type(type);
}

std::string declaration(const KernelEntry& kernel) {
    if (kernel.knowledge < Knowledge::types) {
        return kernel.name;
    }
    std::vector<std::string> list;
    list.reserve(kernel.params.size());
    for (const Slot& param : kernel.params) {
        list.push_back(detail::declared_as(type_label(param), param.name));
    }
    return fmt::format("{}({})", kernel.name, detail::joined(list, ", "));
}

void sort_architectures(std::vector<std::string>& names) {
    std::ranges::sort(names, {}, [](const std::string& name) {
        const detail::Arch arch = detail::parse_arch(name).value_or(detail::Arch{});
        return std::tuple{arch.is_virtual, arch.number, arch.suffix};
    });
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

}  // namespace gantry::abi
