#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/native.hpp>
#include <gantry/detail/shared.hpp>

namespace gantry {

class Device;
class Stream;

namespace detail {
struct EventState;
}

/// Set these by name: later releases add fields at the end.
struct EventOptions {
    /// An event that only orders work is quicker without.
    bool timed{true};
};

/// A point in a stream, to wait for or to time. Copies of an `Event` are the same event.
class GANTRY_API Event {
public:
    explicit Event(const Device& device) : Event{device, {}} {}
    explicit Event(const Device& device, const EventOptions& options);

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
    friend detail::Access;

    detail::Shared<const detail::EventState> state_;
};

}  // namespace gantry
