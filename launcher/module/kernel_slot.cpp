#include "launcher/module/kernel_slot.hpp"

#include "launcher/launch/kernel.hpp"
#include "ptx/os/access.hpp"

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

}  // namespace gantry::detail
