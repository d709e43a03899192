#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/buffer.hpp>
#include <gantry/detail/native.hpp>
#include <gantry/detail/ranges.hpp>
#include <gantry/detail/shared.hpp>

#include <cstddef>
#include <span>
#include <type_traits>

namespace gantry {

class Device;
class Event;
class LaunchConfig;

namespace detail {
struct StreamState;
}

/// Set these by name: later releases add fields at the end.
struct StreamOptions {
    /// As in CUDA, 0 is the least urgent and -1 more so. Past the device's range it is clamped.
    int priority{0};

    /// Whether it runs beside the default stream, and so beside `Device::upload` and `download`.
    bool non_blocking{false};
};

/// A queue of work that a device runs in order. Copies of a `Stream` are the same stream.
class GANTRY_API Stream {
public:
    /// A new stream. It runs beside other new streams, and in order with the default stream, so
    /// `Device::upload` and `Device::download` need no event.
    explicit Stream(const Device& device) : Stream{device, {}} {}
    explicit Stream(const Device& device, const StreamOptions& options);

    /// Queues work on a `CUstream` or `cudaStream_t` of the host's, and never destroys it. The host
    /// must keep it while it is used, and until the buffers from its `allocate` are gone.
    [[nodiscard]] static Stream adopt(const Device& device, CUstream_st* stream);

    /// Memory for the work that follows on this stream. It is not initialised, and is freed after
    /// the work that this stream has when the buffer dies. Neither step waits for the device.
    template <class T>
    [[nodiscard]] Buffer<T> allocate(std::size_t count) const {
        return Buffer<T>{allocate_bytes(count, sizeof(T))};
    }

    /// Copies need equal sizes on both sides. With pinned host memory they return at once, and the
    /// host must leave it alone until they have run. Other host memory is done with on return.
    template <detail::HostRange Host>
    void upload(const Host& from, DeviceSpan<detail::ElementOf<Host>> to) const {
        upload_bytes(detail::host_bytes(from), detail::bytes_of(to));
    }

    template <detail::HostRange Host>
    void download(DeviceSpan<const detail::ElementOf<Host>> from,
                  Host&& to) const {  // NOLINT(cppcoreguidelines-missing-std-forward)
        download_bytes(detail::bytes_of(from), detail::host_bytes(to));
    }

    /// On this stream's device, or between it and another.
    template <detail::DeviceRange Range>
    void copy(const Range& from, DeviceSpan<detail::ElementOf<Range>> to) const {
        copy_bytes(detail::bytes_of(detail::read_only(from)), detail::bytes_of(to));
    }

    template <detail::DeviceRange Range>
    void fill(Range&& to,  // NOLINT(cppcoreguidelines-missing-std-forward)
              const detail::ElementOf<Range>& value) const {
        const DeviceSpan<detail::ElementOf<Range>> elements = to;
        fill_bytes(detail::bytes_of(elements), std::as_bytes(std::span{&value, 1}));
    }

    /// Makes later work on this stream wait for the work that `event` recorded, on any device.
    void wait(const Event& event) const;

    void synchronize() const;

    /// Whether all its work has finished.
    [[nodiscard]] bool done() const;

    [[nodiscard]] int priority() const;

    /// The `CUstream`, which is also a `cudaStream_t`.
    [[nodiscard]] CUstream_st* native() const noexcept;

private:
    friend detail::Access;
    friend LaunchConfig;
    explicit Stream(const detail::Shared<detail::StreamState>& state) noexcept : state_{state} {}

    [[nodiscard]] detail::Allocation allocate_bytes(std::size_t count, std::size_t each) const;
    void upload_bytes(std::span<const std::byte> from, DeviceSpan<std::byte> to) const;
    void download_bytes(DeviceSpan<const std::byte> from, std::span<std::byte> to) const;
    void copy_bytes(DeviceSpan<const std::byte> from, DeviceSpan<std::byte> to) const;
    void fill_bytes(DeviceSpan<std::byte> to, std::span<const std::byte> element) const;

    detail::Shared<detail::StreamState> state_;
};

}  // namespace gantry
