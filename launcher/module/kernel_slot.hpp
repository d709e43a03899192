#pragma once

#include <gantry/kernel.hpp>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace gantry::detail {

/// The latest version of a watched kernel. A launch borrows it until the driver has the launch, so
/// that a reload can tell when the old version has been queued for the last time.
class KernelSlot {
public:
    explicit KernelSlot(const Kernel& first);

    [[nodiscard]] Kernel latest() const;
    void follow(const Kernel& next);

    /// Null during a pause.
    [[nodiscard]] std::shared_ptr<const Kernel> try_borrow() const;

    /// Waits for the end of a pause.
    [[nodiscard]] std::shared_ptr<const Kernel> borrow() const;

    [[nodiscard]] bool is_borrowed() const;

    /// Whether a graph has recorded a launch of the latest version, and still exists.
    [[nodiscard]] bool is_in_graph() const;

    void set_paused(bool is_paused);

private:
    mutable std::mutex mutex_;
    mutable std::condition_variable resumed_;
    Kernel latest_;
    std::shared_ptr<const Kernel> lent_;
    bool is_paused_{false};
};

using KernelSlots = std::map<std::string, KernelSlot, std::less<>>;

/// Holds up the launches of these kernels.
class LaunchPause {
public:
    explicit LaunchPause(KernelSlots& slots);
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
