#pragma once

#include "launcher/memory/addresses.hpp"
#include "tools/preload/watcher.hpp"

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <span>

/// The driver knows where each allocation starts and ends, whichever call made it. These add the
/// two kinds that it cannot be asked about, and spare the question for the commonest.
namespace gantry::preload {

struct Allocation {
    std::uint64_t start{0};
    std::size_t bytes{0};

    [[nodiscard]] bool holds(std::uint64_t address) const noexcept {
        return address - start < bytes;
    }
};

/// From `cuMemAlloc` and `cuMemAllocAsync`. The second kind stays mapped when it is freed, and the
/// driver may go on telling of it.
class FollowedAllocations {
public:
    struct Known {
        Allocation place;
        std::uint64_t id{0};  ///< the driver's, for `cuMemAllocAsync`
        std::optional<unsigned long long>
            context_id{};  ///< for `cuMemAlloc`, whose memory ends with it
        bool is_freed{false};
    };

    void add(const Known& known);

    /// For any address. Gives whether there is such an allocation.
    bool set_freed(std::uint64_t start, bool is_freed) noexcept;

    [[nodiscard]] std::optional<Known> find(std::uint64_t address) const noexcept;

private:
    // Around all of them, so that other memory takes no lock.
    std::atomic<std::uint64_t> lowest_{UINT64_MAX};
    std::atomic<std::uint64_t> highest_{0};

    mutable std::mutex mutex_;
    std::map<std::uint64_t, Known> by_start_;
};

/// What is known for one launch. Each address is looked up once.
class ProgramMemory final : public detail::KnownMemory {
public:
    struct Circumstances {
        bool has_device_heap{false};
        bool is_device_guessed{false};
        bool trusts_records{true};  ///< of `cuMemAlloc`, which a call that is not seen may outdate
        std::span<const Allocation> of_graph{};  ///< which exist only while it runs
    };

    ProgramMemory(const detail::Context& context, const FollowedAllocations& allocations,
                  Circumstances circumstances) noexcept
        : KnownMemory{&context},
          device_{context, nullptr},
          allocations_{&allocations},
          circumstances_{circumstances} {}

    [[nodiscard]] detail::AddressInfo locate(std::uint64_t address) const noexcept override;

    [[nodiscard]] detail::Reach joined(std::uint64_t address, detail::Reach allocation,
                                       detail::Reach wanted) const noexcept override {
        return device_.joined(address, allocation, wanted);
    }

    [[nodiscard]] std::optional<detail::HandleForm> form_of_handle(
        std::uint64_t handle, bool is_surface) const noexcept override {
        return circumstances_.is_device_guessed ? detail::HandleForm{is_surface}
                                                : device_.form_of_handle(handle, is_surface);
    }

    [[nodiscard]] bool exists(const detail::Context& owner) const noexcept override {
        return device_.exists(owner);
    }

    /// Whether an answer has come from a record of `cuMemAlloc`.
    [[nodiscard]] bool has_trusted_a_record() const noexcept { return has_trusted_a_record_; }

    void throw_if_failed() const { device_.throw_if_failed(); }

private:
    [[nodiscard]] detail::AddressInfo look_up(std::uint64_t address) const noexcept;

    detail::DeviceMemory device_;
    const FollowedAllocations* allocations_;
    Circumstances circumstances_;
    mutable bool has_trusted_a_record_{false};
    mutable std::size_t located_count_{0};
    mutable std::array<std::pair<std::uint64_t, detail::AddressInfo>, 6> located_{};
};

}  // namespace gantry::preload
