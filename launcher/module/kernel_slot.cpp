#include "launcher/module/kernel_slot.hpp"

#include "launcher/launch/kernel.hpp"
#include "ptx/os/access.hpp"

#include <algorithm>
#include <thread>

namespace gantry::detail {

Kernel KernelSlot::latest() const {
    return Access::make<Kernel>(latest_.load());
}

std::shared_ptr<const Kernel> KernelSlot::borrow() const {
    for (;; is_paused_.wait(true)) {
        if (auto kernel = try_borrow()) {
            return kernel;
        }
    }
}

void KernelSlot::follow(const Kernel& next) {
    own_ = std::make_shared<const Kernel>(next);
    latest_ = Access::state(next).pointer();
    if (!is_paused_) {
        lent_ = own_;
    }
}

void KernelSlot::pause() noexcept {
    is_paused_ = true;
    lent_ = std::shared_ptr<const Kernel>{};
}

void KernelSlot::resume() noexcept {
    lent_ = own_;
    is_paused_ = false;
    is_paused_.notify_all();
}

LaunchPause::LaunchPause(KernelSlots& slots) noexcept : slots_{&slots} {
    for (auto& entry : slots) {
        entry.second.pause();
    }
}

LaunchPause::~LaunchPause() {
    for (auto& entry : *slots_) {
        entry.second.resume();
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
