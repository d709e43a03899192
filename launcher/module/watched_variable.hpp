#pragma once

#include <gantry/detail/variables.hpp>
#include <gantry/module.hpp>
#include <gantry/watched_module.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace gantry::detail {

/// Whether a write of this type is checked by its size alone. It is null for raw bytes.
bool is_checked_by_size(const ArgumentType* type);

/// A variable of a watched module, as one type of element, with what the host has written to it.
/// Its owner serialises the calls.
class WatchedVariable {
public:
    /// Finds it in `module`. `element` is null for raw bytes.
    WatchedVariable(const Module& module, std::string name, const ArgumentType* element,
                    bool is_written);

    [[nodiscard]] const std::string& name() const noexcept { return name_; }

    /// In the version that runs.
    [[nodiscard]] const Shared<const SymbolState>& symbol() const noexcept { return symbol_; }

    [[nodiscard]] bool is_asked_as(const ArgumentType* element, bool is_written) const noexcept {
        return element == element_ && is_written == is_written_;
    }

    /// Whether the two are one variable, whatever they were called.
    [[nodiscard]] bool is_at(const SymbolState& other) const noexcept;

    void write(std::size_t offset, std::span<const std::byte> values);

    /// For bytes that were since written in another way.
    void forget(std::size_t offset, std::size_t size);

    /// Finds it in the version that follows `old`, and writes the same there. It throws if the
    /// variable has another type or size.
    [[nodiscard]] Shared<const SymbolState> carry_to(const Module& module, const Module& old) const;

    void follow(const Shared<const SymbolState>& symbol) noexcept { symbol_ = symbol; }

private:
    std::string name_;
    const ArgumentType* element_;
    bool is_written_;
    Shared<const SymbolState> symbol_;

    /// Both are empty until the first write.
    std::vector<std::byte> values_;
    std::vector<bool> has_value_;
};

/// For bytes that the host laid out for a variable of `old`. It throws if they would mean something
/// else in `next`.
void check_same_type(std::string_view name, const Module& old, const Module& next);

/// The version that runs now.
Module running_version(const WatchedModule& module);

}  // namespace gantry::detail
