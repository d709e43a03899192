#include <gantry/device.hpp>

#include "launcher/driver/device_state.hpp"
#include "launcher/memory/copies.hpp"
#include "launcher/memory/memory.hpp"
#include "launcher/module/jit_target.hpp"
#include "launcher/module/module_state.hpp"
#include "launcher/stream/stream_capture.hpp"
#include "ptx/os/access.hpp"
#include "ptx/os/process.hpp"
#include "ptx/text/fail.hpp"

namespace gantry {
namespace {

using detail::Context;
using detail::driver;

/// All `Device` objects for one context share a state, so its bundled kernels compile once.
std::shared_ptr<detail::DeviceState> open_device(std::shared_ptr<const Context> context) {
    struct Registry {
        std::mutex mutex;
        std::map<const Context*, std::weak_ptr<detail::DeviceState>> open;
    };
    auto& registry = detail::immortal<Registry>();

    const std::scoped_lock lock{registry.mutex};
    std::erase_if(registry.open, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<detail::DeviceState>& known = registry.open[context.get()];
    auto state = known.lock();
    if (!state) {
        known = state = std::make_shared<detail::DeviceState>(std::move(context));
    }
    return state;
}

}  // namespace

detail::DeviceState::~DeviceState() {
    free_the_rest(default_stream);
}

Device::Device(int ordinal) : state_{open_device(Context::primary(ordinal))} {}

Device Device::adopt(CUctx_st* context) {
    return Device{open_device(Context::adopt(context))};
}

std::vector<Device> Device::all() {
    const int count = detail::device_count();
    std::vector<Device> devices;
    devices.reserve(static_cast<std::size_t>(count));
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        devices.emplace_back(ordinal);
    }
    return devices;
}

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

int Device::ordinal() const noexcept {
    return state_->context->device().ordinal;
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

Module Device::load(const Source& source) const {
    return load(source, {});
}

Module Device::load(const Source& source, CompileOptions options) const {
    return load_compiled(state_->context, compile(source, options_for(state_->context->device(),
                                                                      std::move(options))));
}

Stream Device::default_stream() const noexcept {
    return detail::Access::make<Stream>(
        std::shared_ptr<detail::StreamState>{state_.pointer(), &state_->default_stream});
}

bool Device::can_access(const Device& peer) const {
    int is_able = 0;
    if (peer.ordinal() != ordinal()) {
        driver().device_can_access(&is_able, state_->context->device().handle,
                                   peer.state_->context->device().handle);
    }
    return peer.ordinal() == ordinal() || is_able != 0;
}

void Device::enable_access(const Device& peer) const {
    const Context& theirs = *peer.state_->context;
    theirs.check_exists();
    const detail::UncapturedScope scope{*state_->context};
    if (!can_access(peer)) {
        detail::fail(ErrorCode::bad_request,
                     "{} cannot access the memory of {}; copy it with Stream::copy",
                     state_->context->label(), theirs.label());
    }
    if (peer.ordinal() == ordinal()) {
        return;
    }
    if (const CUresult result = driver().context_enable_peer.attempt(theirs.handle(), 0);
        result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
        driver().context_enable_peer.check(result, theirs.label());
    }
    // That leaves out what streams allocate, for the host or for Gantry, if the device has pools.
    CUmemoryPool pool{};
    if (const CUresult result = driver().device_pool.attempt(&pool, theirs.device().handle);
        result != CUDA_ERROR_NOT_SUPPORTED) {
        driver().device_pool.check(result, theirs.label());
        const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, ordinal()},
                                     CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
        for (CUmemoryPool one : {pool, theirs.pool().handle()}) {
            driver().pool_set_access.about(theirs.label(), one, &access, 1);
        }
    }
}

void Device::synchronize() const {
    detail::check_not_recording("a wait for the device");
    const detail::ContextScope scope{*state_->context};
    driver().context_synchronize();
}

CUctx_st* Device::native() const noexcept {
    return state_->context->handle();
}

detail::Allocation Device::allocate_bytes(std::size_t count, std::size_t each) const {
    return allocate_on_device(state_->context, count, each);
}

detail::Allocation Device::pin_bytes(std::size_t count, std::size_t each) const {
    return detail::allocate_pinned(state_->context, count, each);
}

void Device::upload_bytes(std::span<const std::byte> from, DeviceSpan<std::byte> to) const {
    upload_now(*state_->context, from, to);
}

void Device::download_bytes(DeviceSpan<const std::byte> from, std::span<std::byte> to) const {
    download_now(*state_->context, from, to);
}

void Device::copy_box(const detail::Box& from, const detail::Box& to) const {
    copy_now(*state_->context, from, to);
}

const detail::DeviceInfo& detail::device_info(const Device& device) noexcept {
    return Access::state(device)->context->device();
}

}  // namespace gantry
