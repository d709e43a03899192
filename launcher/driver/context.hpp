#pragma once

#include "launcher/driver/device_info.hpp"
#include "launcher/driver/driver.hpp"
#include "launcher/driver/launch_history.hpp"
#include "launcher/driver/pool.hpp"
#include "ptx/os/thread.hpp"
#include "ptx/text/log.hpp"

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace gantry::detail {

/// A hold on a device's primary context, or a view of one that the host made. There is one of
/// these for each. A reset keeps the driver's handle, but what follows it is another `Context`.
class Context : public std::enable_shared_from_this<Context> {
public:
    static std::shared_ptr<const Context> primary(int ordinal);
    static std::shared_ptr<const Context> adopt(CUcontext handle);

    /// A view that holds nothing, even of a primary context, so that the program's own releases
    /// and resets work as they would have. Each call makes another.
    static std::shared_ptr<const Context> observe(CUcontext handle);

    /// Null if Gantry does not use the one that is current on this thread.
    static std::shared_ptr<const Context> current();

    Context(const Context&) = delete;
    Context(Context&&) = delete;
    Context& operator=(const Context&) = delete;
    Context& operator=(Context&&) = delete;
    ~Context();

    [[nodiscard]] const DeviceInfo& device() const noexcept { return device_; }
    [[nodiscard]] CUcontext handle() const noexcept { return handle_; }

    /// The driver's, which no other context of the process ever has.
    [[nodiscard]] unsigned long long id() const noexcept { return id_; }

    /// "device 0 (NVIDIA H200)", and which context if it is not the primary one.
    [[nodiscard]] const std::string& label() const noexcept { return label_; }

    /// False after a reset, in a forked process, and once the driver has shut down. The driver may
    /// by then have given its addresses to the host, so nothing in it may be freed.
    [[nodiscard]] bool exists() const noexcept;

    /// Throws a `ContextLost` that says which of those it is. The driver crashes on a handle from a
    /// context that is gone, so this comes before any use of one.
    void check_exists() const {
        unsigned long long id = 0;
        if (const CUresult result = driver().context_id.attempt(handle_, &id);
            result != CUDA_SUCCESS || id != id_) [[unlikely]] {
            refuse_use(result, id);
        }
    }

    [[nodiscard]] LaunchHistory& history() const noexcept { return history_; }

    /// Made at the first call.
    [[nodiscard]] const Pool& pool() const {
        return *pool_.get([this] { return std::make_unique<const Pool>(*this); });
    }

    /// Waits for the work in every stream, including the non-blocking ones that Gantry has never
    /// seen. A non-blocking stream may be in a capture meanwhile, on any thread.
    void wait_for_all_streams() const;

    /// The same with no call that a capture of any stream would mind, as a destructor needs. It
    /// needs an `UncapturedScope`.
    void wait_by_freeing() const;

    /// Held for a launch that is waited for, so that a fault is that launch's own.
    [[nodiscard]] std::mutex& blocking_mutex() const noexcept { return blocking_mutex_; }

private:
    class PrimaryHold;

    Context(DeviceInfo device, CUcontext handle, std::shared_ptr<const PrimaryHold> hold);

    /// The driver's answer, with `CUDA_ERROR_CONTEXT_IS_DESTROYED` for one that has been replaced.
    [[nodiscard]] CUresult meaning_of(CUresult result, unsigned long long id) const noexcept;

    [[noreturn, gnu::cold]] void refuse_use(CUresult result, unsigned long long id) const;

    DeviceInfo device_;
    CUcontext handle_;
    unsigned long long id_{0};
    std::shared_ptr<const PrimaryHold> hold_;  ///< null for a context of the host's
    std::string label_;
    mutable std::mutex blocking_mutex_;
    mutable std::atomic<CUdeviceptr> anchor_{0};  ///< a byte that `wait_by_freeing` keeps
    mutable LaunchHistory history_;
    Lazy<std::unique_ptr<const Pool>> pool_;  ///< last, since it needs the rest when it dies
};

// What a thread needs around a driver call, undone afterwards so that the host notices nothing.

/// Makes a context current on this thread, after checking that it still exists.
class ContextScope {
public:
    explicit ContextScope(const Context& context) : switch_{checked(context)} {}

private:
    static CUcontext checked(const Context& context) {
        context.check_exists();
        return context.handle();
    }

    ContextSwitch switch_;
};

/// The same, for a call that is no part of a graph. Otherwise one that allocates, frees or waits
/// would ruin a capture that the host has open on any thread.
class UncapturedScope {
public:
    explicit UncapturedScope(const Context& context) : scope_{context} {
        driver().exchange_capture_mode(&mode_);
    }
    UncapturedScope(const UncapturedScope&) = delete;
    UncapturedScope(UncapturedScope&&) = delete;
    UncapturedScope& operator=(const UncapturedScope&) = delete;
    UncapturedScope& operator=(UncapturedScope&&) = delete;
    ~UncapturedScope() {
        clean_up([this] { driver().exchange_capture_mode(&mode_); });
    }

private:
    ContextScope scope_;
    CUstreamCaptureMode mode_{CU_STREAM_CAPTURE_MODE_RELAXED};
};

/// Frees something in a context, unless it has gone with the context. The driver can do that with
/// no scope, so it is tried even if there can be none.
template <class Work>
void clean_up_in(const Context& context, const Work& work) noexcept {
    if (context.exists()) {
        std::optional<UncapturedScope> scope;
        clean_up([&] { scope.emplace(context); });
        clean_up(work);
    }
}

/// Makes a call that is about a stream, and gives its result. A created stream tells the driver its
/// context, which saves switching to it: 3% of a launch. That is documented only for context-less
/// kernels, so a driver that objects is asked again.
template <class Attempt>
CUresult attempt_on(const Context& context, CUstream stream, const Attempt& attempt) {
    context.check_exists();
    if (names_its_context(stream)) [[likely]] {
        const CUresult result = attempt();
        if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_INVALID_HANDLE)
            [[likely]] {
            return result;
        }
    }
    const ContextSwitch current{context.handle()};
    return attempt();
}

/// The same, and it throws on failure.
template <class... Params>
void call_on(const Context& context, CUstream stream, const Call<CUresult (*)(Params...)>& call,
             std::type_identity_t<Params>... params) {
    const CUresult result = attempt_on(context, stream, [&] { return call.attempt(params...); });
    if (result != CUDA_SUCCESS) [[unlikely]] {
        // A fault is explained from the context that is current.
        const ContextSwitch current{context.handle()};
        call.check(result);
    }
}

/// Owns a module, stream, event or graph of the driver's, and keeps its context alive.
template <class Handle>
class Owned {
public:
    using Destroy = Call<CUresult (*)(Handle)>;

    /// `create` returns the new handle, and is called with the context current.
    template <class Create>
    Owned(std::shared_ptr<const Context> context, const Create& create, const Destroy& destroy)
        : context_{std::move(context)}, destroy_{&destroy}, handle_{created(*context_, create)} {}
    Owned(const Owned&) = delete;
    Owned(Owned&&) = delete;
    Owned& operator=(const Owned&) = delete;
    Owned& operator=(Owned&&) = delete;
    ~Owned() {
        clean_up_in(*context_, [this] { (*destroy_)(handle_); });
    }

    [[nodiscard]] Handle handle() const noexcept { return handle_; }
    [[nodiscard]] const Context& context() const noexcept { return *context_; }
    [[nodiscard]] const std::shared_ptr<const Context>& shared_context() const noexcept {
        return context_;
    }

private:
    template <class Create>
    static Handle created(const Context& context, const Create& create) {
        const UncapturedScope scope{context};
        return create();
    }

    std::shared_ptr<const Context> context_;
    const Destroy* destroy_;
    Handle handle_;
};

}  // namespace gantry::detail
