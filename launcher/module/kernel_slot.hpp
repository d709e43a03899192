#pragma once

#include <gantry/kernel.hpp>

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>

namespace gantry::detail {

/// The latest version of a watched kernel. A launch borrows it until the driver has the launch, so
/// that a reload can tell when the old version has been queued for the last time.
class KernelSlot {
public:
    explicit KernelSlot(const Kernel& first) { follow(first); }

    // For any thread.

    [[nodiscard]] Kernel latest() const;

    /// Null during a pause.
    [[nodiscard]] std::shared_ptr<const Kernel> try_borrow() const { return lent_.load(); }

    /// Waits for the end of a pause.
    [[nodiscard]] std::shared_ptr<const Kernel> borrow() const;

    // For the watching thread.

    void follow(const Kernel& next);
    void pause() noexcept;
    void resume() noexcept;

    /// During a pause.
    [[nodiscard]] bool is_borrowed() const noexcept { return own_.use_count() > 1; }

private:
    std::atomic<std::shared_ptr<const KernelState>> latest_;
    std::shared_ptr<const Kernel> own_;
    std::atomic<std::shared_ptr<const Kernel>> lent_;
    std::atomic<bool> is_paused_{false};
};

using KernelSlots = std::map<std::string, KernelSlot, std::less<>>;

/// Holds up the launches of these kernels.
class LaunchPause {
public:
    explicit LaunchPause(KernelSlots& slots) noexcept;
    LaunchPause(const LaunchPause&) = delete;
    LaunchPause(LaunchPause&&) = delete;
    LaunchPause& operator=(const LaunchPause&) = delete;
    LaunchPause& operator=(LaunchPause&&) = delete;
    ~LaunchPause();

    /// Whether the launches that had begun are queued within this time. One may be waiting for the
    /// pause to end, since it can run the host's code.
    [[nodiscard]] bool takes_effect_in(std::chrono::milliseconds time) const;

private:
    KernelSlots* slots_;
};

}  // namespace gantry::detail
