#pragma once

#include "ptx/signature/variable_lookup.hpp"

#include <gantry/device.hpp>
#include <gantry/device_span.hpp>
#include <gantry/module.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gantry::detail {

/// The variables of one version of a watched module. It tells which of them kernels
/// have changed by comparing each with what the source and the host put there. Its owner
/// serialises the calls.
class KeptVariables {
public:
    /// Reads the initial values, so nothing may have run or been written yet. `compiled` is what
    /// `module` was loaded from.
    KeptVariables(const Device& device, const Module& module, const Image& compiled);

    /// Whether kernels could write to any.
    [[nodiscard]] bool has_changeable() const noexcept;

    /// Compiles for the variables' types, which `carry_to` would otherwise do.
    void find_types() const;

    /// For a write by the host, anywhere in the module.
    void note_write(DeviceSpan<std::byte> to, std::span<const std::byte> values);

    /// Takes all that the variables hold now for the host's writes.
    void note_all_writes();

    /// Waits for the device, and copies each variable that kernels have changed to its namesake in
    /// `next`. It throws if one would not mean the same there, or if a graph would go on writing
    /// to it here.
    void carry_to(const KeptVariables& next, bool is_in_graph) const;

private:
    /// No bytes stand for zeros, which is how most large variables start.
    using Content = std::vector<std::byte>;

    struct Kept {
        LocatedVariable located;
        std::string name;
        DeviceSpan<std::byte> memory;
        Content initial{};
        Content expected{};  ///< with the host's writes

        [[nodiscard]] std::uint64_t address() const noexcept;
    };

    [[nodiscard]] Content read(const Kept& variable) const;
    void write(const Kept& variable, Content content) const;

    /// Null if `next` has dropped or renamed it.
    [[nodiscard]] const Kept* namesake_in(const KeptVariables& next, const Kept& variable) const;

    /// Why it cannot be carried, to follow "it". Empty if it can.
    [[nodiscard]] std::string obstacle(const Kept& from, const Content& content,
                                       const Kept& to) const;
    [[nodiscard]] const Kept* variable_pointed_at(const Content& content) const;
    [[nodiscard]] std::string stale_address(const Type& type, const Content& content) const;

    Device device_;
    Module module_;
    Image compiled_;
    std::vector<Kept> variables_;  ///< in order of address
};

}  // namespace gantry::detail
