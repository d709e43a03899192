#pragma once

#include <gantry/detail/native.hpp>
#include <gantry/detail/shared.hpp>

namespace gantry {

class Device;
class Event;

namespace detail {
struct StreamState;
}

/// A queue of work that a device runs in order. Copies of a `Stream` are the same stream.
class Stream {
public:
    /// A new stream. It runs beside other new streams, and in order with the default stream, so
    /// `Device::upload` and `Device::download` need no event.
    explicit Stream(const Device& device);

    /// Makes later work on this stream wait for the work that `event` recorded.
    void wait(const Event& event) const;

    void synchronize() const;

    /// Whether all its work has finished.
    [[nodiscard]] bool done() const;

    /// The `CUstream`, which is also a `cudaStream_t`.
    [[nodiscard]] CUstream_st* native() const noexcept;

private:
    friend detail::Access;
    explicit Stream(std::shared_ptr<detail::StreamState> state) noexcept
        : state_{std::move(state)} {}

    detail::Shared<detail::StreamState> state_;
};

}  // namespace gantry
