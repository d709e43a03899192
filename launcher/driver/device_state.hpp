#pragma once

#include "launcher/driver/context.hpp"

#include <gantry/detail/allocation.hpp>
#include <gantry/kernel.hpp>
#include <gantry/module.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

/// A device and its streams. Modules, buffers and events hold only the `Context`, so a device can
/// own some of them without a cycle.
namespace gantry::detail {

struct DeviceState;

struct EventState : Owned<CUevent> {
    using Owned::Owned;
};

std::shared_ptr<const EventState> make_event(std::shared_ptr<const Context> context, bool is_timed);

/// The last work of one stream on memory that another stream has allocated.
struct LastUse {
    unsigned long long stream_id;  ///< the driver's, which no other stream ever has
    std::shared_ptr<const EventState> event;
};

/// At most one for each stream.
using LastUses = std::vector<LastUse>;

struct StreamState {
    DeviceState* device;     ///< kept alive by the `shared_ptr` that leads here
    const Context* context;  ///< the device's
    CUstream handle;

    /// Working memory for the bundled kernels. The stream's order keeps their uses of it apart.
    std::mutex scratch_mutex{};
    Allocation scratch{};

    /// What was allocated in its order and died during a capture, which cannot free it.
    std::mutex unfreed_mutex{};
    std::vector<std::pair<CUdeviceptr, LastUses>> unfreed{};
};

struct DeviceState {
    explicit DeviceState(std::shared_ptr<const Context> opened) : context{std::move(opened)} {}
    DeviceState(const DeviceState&) = delete;
    DeviceState(DeviceState&&) = delete;
    DeviceState& operator=(const DeviceState&) = delete;
    DeviceState& operator=(DeviceState&&) = delete;
    ~DeviceState();

    std::shared_ptr<const Context> context;
    StreamState default_stream{this, context.get(), nullptr};

    /// The bundled kernels used so far. The keys are string literals.
    std::mutex bundled_mutex;
    std::map<std::string_view, Module> bundled_modules;
    std::map<std::string_view, Kernel> bundled_kernels;
};

[[noreturn]] void refuse_other_device(const StreamState& stream, const Context& context,
                                      std::string_view what);

/// Refuses a stream on another device than `what`, which lives in `context`.
inline void check_same_device(const StreamState& stream, const Context& context,
                              std::string_view what) {
    if (stream.context != &context) {
        refuse_other_device(stream, context, what);
    }
}

}  // namespace gantry::detail
