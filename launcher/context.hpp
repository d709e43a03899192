#pragma once

#include "launcher/device_info.hpp"
#include "launcher/driver.hpp"
#include "ptx/host/log.hpp"

#include <exception>
#include <memory>
#include <utility>

namespace gantry::detail {

/// A hold on a device's primary context.
class Context {
public:
    explicit Context(int ordinal);
    Context(const Context&) = delete;
    Context(Context&&) = delete;
    Context& operator=(const Context&) = delete;
    Context& operator=(Context&&) = delete;
    ~Context();

    [[nodiscard]] const DeviceInfo& device() const noexcept { return device_; }
    [[nodiscard]] CUcontext handle() const noexcept { return handle_; }

private:
    DeviceInfo device_;
    CUcontext handle_{};
};

/// A destructor cannot throw, so a driver call that fails in one goes to the log.
template <class Work>
void clean_up(const Work& work) noexcept {
    try {
        work();
    } catch (const std::exception& error) {
        log_warning("while cleaning up: {}", error.what());
    }
}

/// Makes a context current on this thread, and afterwards leaves the thread as the host had it.
class ContextScope {
public:
    explicit ContextScope(const Context& context) {
        CUcontext current{};
        driver().context_current(&current);
        if (current != context.handle()) {
            driver().context_push(context.handle());
            pushed_ = true;
        }
    }
    ContextScope(const ContextScope&) = delete;
    ContextScope(ContextScope&&) = delete;
    ContextScope& operator=(const ContextScope&) = delete;
    ContextScope& operator=(ContextScope&&) = delete;
    ~ContextScope() {
        if (pushed_) {
            clean_up([] {
                CUcontext popped{};
                driver().context_pop(&popped);
            });
        }
    }

private:
    bool pushed_{false};
};

/// Owns a module, stream or event of the driver's, and keeps its context alive.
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
        clean_up([this] {
            const ContextScope scope{*context_};
            (*destroy_)(handle_);
        });
    }

    [[nodiscard]] Handle handle() const noexcept { return handle_; }
    [[nodiscard]] const Context& context() const noexcept { return *context_; }

private:
    template <class Create>
    static Handle created(const Context& context, const Create& create) {
        const ContextScope scope{context};
        return create();
    }

    std::shared_ptr<const Context> context_;
    const Destroy* destroy_;
    Handle handle_;
};

}  // namespace gantry::detail
