#include "launcher/module/kernel_slot.hpp"

#include "ptx/os/access.hpp"

#include <algorithm>
#include <thread>

namespace gantry::detail {

namespace {

/// The same kernel with a count of its own, which only what a launch holds on to adds to.
std::shared_ptr<const Kernel> to_lend(const Kernel& kernel) {
    return std::make_shared<const Kernel>(Access::make<Kernel>(std::shared_ptr<const KernelState>{
        std::make_shared<const Kernel>(kernel), &*Access::state(kernel)}));
}

}  // namespace

KernelSlot::KernelSlot(const Kernel& first) : latest_{first}, lent_{to_lend(first)} {}

Kernel KernelSlot::latest() const {
    const std::scoped_lock lock{mutex_};
    return latest_;
}

void KernelSlot::follow(const Kernel& next) {
    const std::scoped_lock lock{mutex_};
    lent_ = to_lend(next);
    latest_ = next;
}

std::shared_ptr<const Kernel> KernelSlot::try_borrow() const {
    const std::scoped_lock lock{mutex_};
    return is_paused_ ? nullptr : lent_;
}

std::shared_ptr<const Kernel> KernelSlot::borrow() const {
    std::unique_lock lock{mutex_};
    resumed_.wait(lock, [this] { return !is_paused_; });
    return lent_;
}

bool KernelSlot::is_borrowed() const {
    const std::scoped_lock lock{mutex_};
    return lent_.use_count() > 1;
}

bool KernelSlot::is_in_graph() const {
    const std::scoped_lock lock{mutex_};
    return Access::state(*lent_).use_count() > 1;
}

void KernelSlot::set_paused(bool is_paused) {
    const std::scoped_lock lock{mutex_};
    is_paused_ = is_paused;
    resumed_.notify_all();
}

LaunchPause::LaunchPause(KernelSlots& slots) : slots_{&slots} {
    for (auto& entry : slots) {
        entry.second.set_paused(true);
    }
}

LaunchPause::~LaunchPause() {
    for (auto& entry : *slots_) {
        entry.second.set_paused(false);
    }
}

bool LaunchPause::takes_effect_in(std::chrono::milliseconds time) const {
    const auto end = std::chrono::steady_clock::now() + time;
    while (std::ranges::any_of(*slots_, [](const auto& one) { return one.second.is_borrowed(); })) {
        if (std::chrono::steady_clock::now() > end) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::microseconds{50});
    }
    return true;
}

}  // namespace gantry::detail
