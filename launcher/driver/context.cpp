#include "launcher/driver/context.hpp"

#include "launcher/driver/failure.hpp"
#include "ptx/os/process.hpp"
#include "ptx/text/fail.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace gantry::detail {
namespace {

class ContextList {
public:
    /// The first that is wanted and still exists, or null.
    template <class Wanted>
    std::shared_ptr<const Context> find(const Wanted& is_wanted) {
        for (const auto& one : snapshot()) {
            if (auto context = one.lock(); context && is_wanted(*context) && context->exists()) {
                return context;
            }
        }
        return nullptr;
    }

    std::shared_ptr<const Context> with_handle(CUcontext handle) {
        return find([&](const Context& open) { return open.handle() == handle; });
    }

    /// Gives the one that another thread has added meanwhile, if there is one.
    std::shared_ptr<const Context> add(const std::shared_ptr<const Context>& made) {
        const std::scoped_lock adding{adding_mutex_};
        if (auto earlier = with_handle(made->handle())) {
            return earlier;
        }
        const std::scoped_lock lock{mutex_};
        std::erase_if(open_, [](const auto& one) { return one.expired(); });
        open_.emplace_back(made);
        return made;
    }

private:
    std::vector<std::weak_ptr<const Context>> snapshot() {
        const std::scoped_lock lock{mutex_};
        return open_;
    }

    std::mutex adding_mutex_;
    std::mutex mutex_;
    std::vector<std::weak_ptr<const Context>> open_;
};

int ordinal_of(CUcontext handle) {
    unsigned long long id = 0;
    driver().context_id.about("the context to adopt", handle, &id);  // which may be gone
    const ContextSwitch current{handle};
    CUdevice wanted{};
    driver().context_device.about("the context to adopt", &wanted);
    for (int ordinal = 0; ordinal < device_count(); ++ordinal) {
        CUdevice device{};
        driver().device_get(&device, ordinal);
        if (device == wanted) {
            return ordinal;
        }
    }
    fail(ErrorCode::bad_request, "the context to adopt is on none of the driver's devices");
}

/// It is 0 if the device is full.
CUdeviceptr allocate_byte() {
    CUdeviceptr byte = 0;
    const CUresult result = driver().memory_allocate.attempt(&byte, 1);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        return 0;
    }
    driver().memory_allocate.check(result);
    return byte;
}

}  // namespace

/// The driver counts these across a reset, so one is released even then.
class Context::PrimaryHold {
public:
    explicit PrimaryHold(const DeviceInfo& device) : device_{device.handle} {
        driver().context_retain.about(label_of(device), &handle_, device_);
    }
    PrimaryHold(const PrimaryHold&) = delete;
    PrimaryHold(PrimaryHold&&) = delete;
    PrimaryHold& operator=(const PrimaryHold&) = delete;
    PrimaryHold& operator=(PrimaryHold&&) = delete;
    ~PrimaryHold() {
        clean_up([this] {
            if (const CUresult result = driver().context_release.attempt(device_);
                !means_gone(result)) {
                driver().context_release.check(result);
            }
        });
    }

    [[nodiscard]] CUcontext handle() const noexcept { return handle_; }

private:
    CUdevice device_;
    CUcontext handle_{};
};

Context::Context(DeviceInfo device, CUcontext handle, std::shared_ptr<const PrimaryHold> hold)
    : device_{std::move(device)},
      handle_{handle},
      hold_{std::move(hold)},
      label_{label_of(device_)} {
    driver().context_id.about(label_, handle_, &id_);
    if (!hold_) {
        label_ += fmt::format(" in the host's context {}", fmt::ptr(handle_));
    }
    log_debug("opened {}", label_);
}

Context::~Context() {
    if (anchor_ != 0) {
        clean_up_in(*this, [this] { driver().memory_free(anchor_.load()); });
    }
    clean_up([this] { bequeath_launches(*this); });
}

void Context::wait_for_all_streams() const {
    const UncapturedScope scope{*this};
    // A free can hold up other threads' calls while it waits, so it is left only the non-blocking
    // streams to wait for.
    driver().stream_synchronize(nullptr);
    wait_by_freeing();
}

// cuCtxSynchronize and cuCtxRecordEvent would ruin a capture that any thread has open, and there is
// no asking whether one is. Freeing memory waits for the same work and ruins none. The anchor keeps
// the block that the byte comes from, which is otherwise mapped and unmapped each time at fifty
// times the cost.
void Context::wait_by_freeing() const {
    CUdeviceptr byte = allocate_byte();
    if (CUdeviceptr none = 0; anchor_.compare_exchange_strong(none, byte)) {
        byte = allocate_byte();
    }
    if (byte != 0) {
        driver().memory_free(byte);
    } else {
        // Results must be able to leave a full device. This is slower, and waits likewise.
        void* pinned = nullptr;
        driver().pinned_allocate(&pinned, 1, 0);
        driver().pinned_free(pinned);
    }
}

std::shared_ptr<const Context> Context::primary(int ordinal) {
    // This fails in a forked process, where a thread that is gone may hold the list's lock.
    device_count();
    if (auto open = immortal<ContextList>().find(
            [&](const Context& one) { return one.hold_ && one.device_.ordinal == ordinal; })) {
        return open;
    }
    const DeviceInfo device = device_info(ordinal);
    const auto hold = std::make_shared<const PrimaryHold>(device);
    return immortal<ContextList>().add(
        std::shared_ptr<const Context>{new Context{device, hold->handle(), hold}});
}

std::shared_ptr<const Context> Context::adopt(CUcontext handle) {
    if (handle == nullptr) {
        fail(ErrorCode::bad_request,
             "the context to adopt is null; a thread has none until it sets one or calls the CUDA "
             "runtime");
    }
    device_count();
    if (auto open = immortal<ContextList>().with_handle(handle)) {
        return open;
    }
    const DeviceInfo device = device_info(ordinal_of(handle));
    unsigned flags = 0;
    int has_primary = 0;
    driver().primary_state(device.handle, &flags, &has_primary);
    if (has_primary != 0) {
        if (auto context = primary(device.ordinal); context->handle_ == handle) {
            return context;
        }
    }
    return immortal<ContextList>().add(
        std::shared_ptr<const Context>{new Context{device, handle, nullptr}});
}

std::shared_ptr<const Context> Context::observe(CUcontext handle) {
    const std::shared_ptr<Context> context{
        new Context{device_info(ordinal_of(handle)), handle, nullptr}};
    context->label_ = label_of(context->device_);
    return context;
}

std::shared_ptr<const Context> Context::current() {
    CUcontext handle{};
    if (driver().context_current.attempt(&handle) != CUDA_SUCCESS) {
        return nullptr;
    }
    return immortal<ContextList>().with_handle(handle);
}

CUresult Context::meaning_of(CUresult result, unsigned long long id) const noexcept {
    const bool is_replaced =
        result == CUDA_SUCCESS ? id != id_ : result == CUDA_ERROR_INVALID_CONTEXT;
    return is_replaced ? CUDA_ERROR_CONTEXT_IS_DESTROYED : result;
}

// NOLINTNEXTLINE(bugprone-exception-escape): there is a context, so the driver is open already
bool Context::exists() const noexcept {
    unsigned long long id = 0;
    const CUresult result = driver().context_id.attempt(handle_, &id);
    return !means_gone(meaning_of(result, id));
}

void Context::refuse_use(CUresult result, unsigned long long id) const {
    if (const CUresult meaning = meaning_of(result, id); means_gone(meaning)) {
        throw ContextLost{fmt::format("cannot use {}: {}", label_, why_gone(meaning))};
    }
    fail_call("cuCtxGetId", label_, result);
}

}  // namespace gantry::detail
