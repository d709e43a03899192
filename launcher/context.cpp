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

}  // namespace gantry::detail
