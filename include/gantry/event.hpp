#pragma once

#include <gantry/detail/native.hpp>
#include <gantry/detail/shared.hpp>

namespace gantry {

class Device;
class Stream;

namespace detail {
struct EventState;
}

/// A point in a stream, to wait for or to time. Copies of an `Event` are the same event.
class Event {
public:
    explicit Event(const Device& device);

    /// Marks the end of the work that is in `stream` now.
    void record(const Stream& stream) const;

    void synchronize() const;

    /// Whether the recorded work has finished.
    [[nodiscard]] bool done() const;

    /// Waits for both events, and gives the device's time between them.
    [[nodiscard]] double milliseconds_since(const Event& start) const;

    /// The `CUevent`.
    [[nodiscard]] CUevent_st* native() const noexcept;

private:
    detail::Shared<const detail::EventState> state_;
};

}  // namespace gantry
