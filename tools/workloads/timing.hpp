#pragma once

#include <gantry/device.hpp>
#include <gantry/event.hpp>

namespace gantry::workloads {

/// Times work on the device's own clock.
class DeviceTimer {
public:
    DeviceTimer(const Device& gpu, const Stream& stream)
        : stream_{stream}, start_{gpu}, end_{gpu} {}

    /// The mean of `repeats` calls of `queue_work`, queued back to back.
    template <class Work>
    [[nodiscard]] double seconds(int repeats, const Work& queue_work) const {
        start_.record(stream_);
        for (int i = 0; i < repeats; ++i) {
            queue_work();
        }
        end_.record(stream_);
        return end_.milliseconds_since(start_) / 1e3 / repeats;
    }

private:
    Stream stream_;
    Event start_;
    Event end_;
};

}  // namespace gantry::workloads
