#include "launcher/context.hpp"

namespace gantry::detail {

Context::Context(int ordinal) : device_{device_info(ordinal)} {
    const std::string label = label_of(device_);
    driver().context_retain.about(label, &handle_, device_.handle);
    log_debug("opened {}", label);
}

Context::~Context() {
    clean_up([this] { driver().context_release(device_.handle); });
}

ContextScope::ContextScope(const Context& context) {
    CUcontext current{};
    driver().context_current(&current);
    if (current != context.handle()) {
        driver().context_push(context.handle());
        pushed_ = true;
    }
}

ContextScope::~ContextScope() {
    if (pushed_) {
        clean_up([] {
            CUcontext popped{};
            driver().context_pop(&popped);
        });
    }
}

}  // namespace gantry::detail
