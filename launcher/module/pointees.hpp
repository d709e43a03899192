#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace gantry::detail {

/// Keeps alive the buffers and textures of Gantry's that the host has put in a module's variables,
/// until it writes something else there.
class Pointees {
public:
    struct Held {
        std::uint64_t place{0};  ///< of the pointer or handle, on the device
        std::uint64_t value{0};
        std::shared_ptr<const void> owner;
    };

    /// False for most modules, whose writes then take no lock.
    [[nodiscard]] bool has_had_any() const noexcept {
        return has_had_any_.load(std::memory_order_relaxed);
    }

    /// For `bytes` that were written at `start`, and that have `added` in them. Gives those that
    /// they have overwritten.
    [[nodiscard]] std::vector<Held> replace(std::uint64_t start, std::span<const std::byte> bytes,
                                            std::vector<Held> added);

private:
    std::atomic<bool> has_had_any_{false};
    std::mutex mutex_;
    std::map<std::uint64_t, Held> by_place_;
};

}  // namespace gantry::detail
