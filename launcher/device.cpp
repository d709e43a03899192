#include <gantry/device.hpp>

#include "launcher/device_state.hpp"
#include "launcher/jit_target.hpp"
#include "launcher/module_state.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/fail.hpp"

namespace gantry {
namespace {

using detail::ContextScope;
using detail::driver;

/// All `Device` objects for one GPU share a state, so its bundled kernels compile once.
std::shared_ptr<detail::DeviceState> open_device(int ordinal) {
    struct Registry {
        std::mutex mutex;
        std::map<int, std::weak_ptr<detail::DeviceState>> open;
    };
    // Never destroyed, so that it outlives the host's static objects.
    static Registry& registry = *new Registry;  // NOLINT(*-avoid-non-const-global-variables)

    const std::scoped_lock lock{registry.mutex};
    const auto found = registry.open.find(ordinal);
    auto state = found == registry.open.end() ? nullptr : found->second.lock();
    if (!state) {
        state = std::make_shared<detail::DeviceState>(ordinal);
        registry.open[ordinal] = state;
    }
    return state;
}

void check_copy(std::size_t host_bytes, std::size_t device_bytes) {
    if (host_bytes != device_bytes) {
        detail::fail(ErrorCode::bad_request,
                     "a copy needs equal sizes, but there are {} bytes on the host and {} on the "
                     "device; use a view of the larger",
                     host_bytes, device_bytes);
    }
}

}  // namespace

Device::Device(int ordinal) : state_{open_device(ordinal)} {}

int Device::count() {
    try {
        return detail::device_count();
    } catch (const Error& error) {
        if (!detail::means_no_gpu(error)) {
            throw;
        }
        detail::log_debug("{}", error.what());
        return 0;
    }
}

const std::string& Device::name() const noexcept {
    return state_->context->device().name;
}

std::string Device::arch() const {
    return to_string(state_->context->device().arch);
}

std::string Device::compile_arch() const {
    return arch_to_compile(state_->context->device());
}

Module Device::load(const Image& image) const {
    return detail::load_module(state_->context, image);
}

Module Device::load(const Source& source, CompileOptions options) const {
    if (options.arch.empty()) {
        options.arch = arch_to_compile(state_->context->device(), options.use_cache);
    }
    return load_compiled(state_->context, compile(source, options));
}

Stream Device::default_stream() const noexcept {
    return detail::Access::make<Stream>(
        std::shared_ptr<detail::StreamState>{state_.pointer(), &state_->default_stream});
}

void Device::synchronize() const {
    const ContextScope scope{*state_->context};
    driver().context_synchronize();
}

CUctx_st* Device::native() const noexcept {
    return state_->context->handle();
}

detail::Allocation Device::allocate_bytes(std::size_t count, std::size_t each) const {
    return {state_->context, count, each};
}

void Device::upload_bytes(std::span<const std::byte> from, DeviceSpan<std::byte> to) const {
    check_copy(from.size(), to.size());
    if (!from.empty()) {
        const ContextScope scope{*state_->context};
        driver().copy_to_device(detail::device_address(to.data()), from.data(), from.size());
    }
}

void Device::download_bytes(DeviceSpan<const std::byte> from, std::span<std::byte> to) const {
    check_copy(to.size(), from.size());
    if (!to.empty()) {
        const ContextScope scope{*state_->context};
        driver().copy_to_host(to.data(), detail::device_address(from.data()), to.size());
    }
}

}  // namespace gantry
