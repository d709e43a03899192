#pragma once

#include "ptx/check/finding.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace gantry::detail {

/// What is known of the memory that a launch's device can reach.
class KnownMemory {
public:
    /// Buffers that belong to `context`, which may be null, are good with no question asked.
    explicit KnownMemory(const Context* context) noexcept : context_{context} {}
    KnownMemory(const KnownMemory&) = delete;
    KnownMemory(KnownMemory&&) = delete;
    KnownMemory& operator=(const KnownMemory&) = delete;
    KnownMemory& operator=(KnownMemory&&) = delete;
    virtual ~KnownMemory() = default;

    [[nodiscard]] const Context* context() const noexcept { return context_; }

    [[nodiscard]] virtual AddressInfo locate(std::uint64_t address) const noexcept = 0;

    /// An allocation with the mappings that adjoin it, as far as they lead towards `wanted`. All
    /// three count from `address`.
    [[nodiscard]] virtual Reach joined(std::uint64_t /*address*/, Reach allocation,
                                       Reach /*wanted*/) const noexcept {
        return allocation;
    }

    /// What is known of a texture or surface object. Nothing if the context has no such object.
    [[nodiscard]] virtual std::optional<HandleForm> form_of_handle(std::uint64_t /*handle*/,
                                                                   bool is_surface) const noexcept {
        return HandleForm{is_surface};
    }

    /// False once it has been reset or destroyed.
    [[nodiscard]] virtual bool exists(const Context& owner) const noexcept = 0;

private:
    const Context* context_;
};

/// The `bytes` from `start` on, counted from `address`.
inline Reach reach_around(std::uint64_t address, std::uint64_t start, std::size_t bytes) noexcept {
    return {static_cast<std::int64_t>(start - address),
            static_cast<std::int64_t>(start + bytes - address)};
}

// NOLINTBEGIN(*-member-init): it is on the path of a launch, and only what is noted is read
/// The allocations that one launch's arguments point into, so that none is looked up twice.
class NotedAllocations {
public:
    void add(std::size_t argument, Reach allocation) noexcept {
        if (argument < allocations_.size()) {
            allocations_.at(argument) = allocation;
            noted_ |= std::uint64_t{1} << argument;
        }
    }

    [[nodiscard]] const Reach* find(std::size_t argument) const noexcept {
        return argument < allocations_.size() && ((noted_ >> argument) & 1U) != 0
                   ? &allocations_.at(argument)
                   : nullptr;
    }

private:
    std::uint64_t noted_{0};
    std::array<Reach, 64> allocations_;
};
// NOLINTEND(*-member-init)

}  // namespace gantry::detail
