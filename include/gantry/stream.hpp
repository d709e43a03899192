#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/buffer.hpp>
#include <gantry/detail/native.hpp>
#include <gantry/detail/ranges.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/pitched.hpp>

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

/// Set the fields by name, since later releases add more.
struct StreamOptions {
    /// As in CUDA, 0 is the lowest priority, and negative numbers are higher. A number below the
    /// device's range is clamped.
    int priority{0};

    /// CUDA's `CU_STREAM_NON_BLOCKING`: the stream does not synchronise with the default stream.
    bool non_blocking{false};
};

/// A CUDA stream: a queue of work that a device runs in order. It is a thread-safe handle, and its
/// copies refer to the same stream.
///
/// The copies and `fill` throw `bad_request` for device memory that this stream cannot use, such as
/// memory that has been freed.
class GANTRY_API Stream {
public:
    /// Creates a stream. By default it runs concurrently with other streams but synchronises with
    /// the default stream. Throws `bad_request` for a priority above 0.
    explicit Stream(const Device& device) : Stream{device, {}} {}
    explicit Stream(const Device& device, const StreamOptions& options);

    /// Wraps a `CUstream` or `cudaStream_t` that the application owns. Null means the default
    /// stream. Gantry never destroys it. The application must keep it for as long as Gantry uses
    /// it, which includes the lifetime of the buffers from `allocate`. Throws `bad_request` if it
    /// belongs to another context than `device`.
    [[nodiscard]] static Stream adopt(const Device& device, CUstream_st* stream);

    /// Allocates `count` uninitialised elements in stream order, as `cudaMallocAsync` does. When
    /// the buffer is destroyed, it is freed after the work that is on this stream by then, and
    /// after Gantry's launches and copies that use it on other streams. Neither step waits for the
    /// device. Throws `out_of_memory` if the elements do not fit.
    template <class T>
    [[nodiscard]] Buffer<T> allocate(std::size_t count) const {
        return Buffer<T>{allocate_bytes(count, sizeof(T))};
    }

    /// Queues a copy from the host to the device. With pinned host memory it returns at once, and
    /// the host must not touch that memory until the copy has run. Pageable host memory may be
    /// reused as soon as it returns.
    ///
    /// Throws `bad_request` if the sizes differ, or for pageable memory while the stream is being
    /// captured.
    template <detail::HostRange Host>
    void upload(const Host& from, DeviceSpan<detail::ElementOf<Host>> to) const {
        upload_bytes(detail::host_bytes(from), detail::bytes_of(to));
    }

    /// Queues a copy from the device to the host. With pinned host memory it returns at once, and
    /// with pageable memory it waits for the copy. Throws as `upload` does.
    template <detail::HostRange Host>
    void download(DeviceSpan<const detail::ElementOf<Host>> from,
                  Host&& to) const {  // NOLINT(cppcoreguidelines-missing-std-forward)
        download_bytes(detail::bytes_of(from), detail::host_bytes(to));
    }

    /// Queues a copy within this stream's device, or between it and another device. Throws
    /// `bad_request` if the sizes differ or the ranges overlap.
    template <detail::DeviceRange Range>
    void copy(const Range& from, DeviceSpan<detail::ElementOf<Range>> to) const {
        copy_bytes(detail::bytes_of(detail::read_only(from)), detail::bytes_of(to));
    }

    /// Queues work that sets every element of `to` to `value`.
    template <detail::DeviceRange Range>
    void fill(Range&& to,  // NOLINT(cppcoreguidelines-missing-std-forward)
              const detail::ElementOf<Range>& value) const {
        const DeviceSpan<detail::ElementOf<Range>> elements = to;
        fill_bytes(detail::bytes_of(elements), std::as_bytes(std::span{&value, 1}));
    }

    /// The same copies for a `PitchedBuffer`, a `CudaArray` or a view of either. On the host the
    /// rows lie end to end, or `host_pitch` bytes apart if that is given.
    template <detail::HostRange Host, detail::Shaped To>
    void upload(const Host& from, To&& to,  // NOLINT(cppcoreguidelines-missing-std-forward)
                std::size_t host_pitch = 0) const {
        detail::check_copy_types<detail::ShapedElement<To>, detail::ElementOf<Host>>();
        const detail::Box box = box_of(to.view());
        copy_box(host_box_like(box, from, host_pitch), box);
    }

    template <detail::Shaped From, detail::HostRange Host>
    void download(const From& from, Host&& to,  // NOLINT(cppcoreguidelines-missing-std-forward)
                  std::size_t host_pitch = 0) const {
        detail::check_copy_types<std::remove_pointer_t<decltype(std::data(to))>,
                                 detail::ShapedElement<From>>();
        const detail::Box box = box_of(from.view());
        copy_box(box, host_box_like(box, to, host_pitch));
    }

    template <detail::Shaped From, detail::Shaped To>
    void copy(const From& from, To&& to) const {  // NOLINT(cppcoreguidelines-missing-std-forward)
        detail::check_copy_types<detail::ShapedElement<To>, detail::ShapedElement<From>>();
        copy_box(box_of(from.view()), box_of(to.view()));
    }

    /// One side may be a `Buffer` or a `DeviceSpan`, in which the rows lie end to end.
    template <detail::DeviceRange From, detail::Shaped To>
    void copy(const From& from, To&& to) const {  // NOLINT(cppcoreguidelines-missing-std-forward)
        detail::check_copy_types<detail::ShapedElement<To>, detail::ElementOf<From>>();
        const detail::Box box = box_of(to.view());
        copy_box(device_box_like(box, from), box);
    }

    template <detail::Shaped From>
    void copy(const From& from,
              DeviceSpan<std::remove_const_t<detail::ShapedElement<From>>> to) const {
        const detail::Box box = box_of(from.view());
        copy_box(box, device_box_like(box, to));
    }

    /// Sets every element of pitched memory, and leaves what lies between its rows.
    template <detail::Shaped To>
        requires std::is_convertible_v<To&,
                                       PitchedSpan<std::remove_const_t<detail::ShapedElement<To>>>>
    void fill(To&& to,  // NOLINT(cppcoreguidelines-missing-std-forward)
              const detail::ShapedElement<To>& value) const {
        fill_box(box_of(to.view()), std::as_bytes(std::span{&value, 1}));
    }

    /// Makes later work on this stream wait for the work that `event` recorded, which may be on any
    /// device. The host does not wait.
    void wait(const Event& event) const;

    /// Waits for all the stream's work. Throws `bad_request` while the stream is being captured.
    void synchronize() const;

    /// Whether all the stream's work has finished. It does not wait. Throws `bad_request` while the
    /// stream is being captured.
    [[nodiscard]] bool done() const;

    /// The priority that the driver gave the stream, after clamping.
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
    void copy_box(const detail::Box& from, const detail::Box& to) const;
    void fill_box(const detail::Box& to, std::span<const std::byte> element) const;

    detail::Shared<detail::StreamState> state_;
};

}  // namespace gantry
