#pragma once

#include "python/binding/elements.hpp"
#include "python/binding/interpreter.hpp"

#include <gantry/device.hpp>
#include <gantry/event.hpp>

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace gantry::python {

bool has_gpu();

/// PyTorch's, CuPy's, Numba's, a handle, or any that has the protocol of cuda.core.
CUstream_st* handle_of(nb::handle stream);

/// A device with its primary context, which PyTorch, CuPy and the others use too. The interpreter's
/// lock guards it, and it is never destroyed.
class OpenDevice {
public:
    static OpenDevice& at(int ordinal);

    explicit OpenDevice(Device device) noexcept : device_{std::move(device)} {}

    [[nodiscard]] const Device& device() const noexcept { return device_; }

    /// Another library's, which it may destroy: the result is for this call only.
    [[nodiscard]] const Stream& stream(CUstream_st* handle);

    /// Keeps `owners` until the work that is on the stream has run.
    void keep_until_done(const Stream& stream, std::span<const nb::object> owners);

private:
    Device device_;
    std::map<CUstream_st*, Stream> streams_;
    std::deque<std::pair<Event, std::vector<nb::object>>> kept_;
};

/// Device memory, and what keeps it there.
struct Memory {
    int device;
    DeviceSpan<std::byte> bytes;
    std::shared_ptr<const void> owner;
};

void bind_devices(nb::module_& module);

}  // namespace gantry::python
