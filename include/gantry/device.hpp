#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/buffer.hpp>
#include <gantry/compile.hpp>
#include <gantry/detail/native.hpp>
#include <gantry/detail/ranges.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/module.hpp>
#include <gantry/pinned_buffer.hpp>
#include <gantry/pitched.hpp>
#include <gantry/stream.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace gantry {

namespace detail {
struct DeviceState;
}

/// A GPU and a CUDA context on it. That is the device's primary context, which the CUDA runtime
/// also uses, unless the `Device` comes from `adopt`.
///
/// It is a thread-safe handle that is cheap to copy. Modules, streams and buffers may outlive the
/// `Device` that made them.
class GANTRY_API Device {
public:
    /// Opens device 0, or the device with this ordinal. Throws `library_missing` if the driver is
    /// absent or too old, and `no_device` if there is no such GPU.
    Device() : Device{0} {}
    explicit Device(int ordinal);

    /// The number of GPUs. It is 0 if there is no working driver, and the constructor's error then
    /// says why.
    [[nodiscard]] static int count();

    /// Opens every GPU, in the order of their ordinals. Throws as the constructor does if there is
    /// none.
    [[nodiscard]] static std::vector<Device> all();

    /// Uses a `CUcontext` that the application owns. Gantry never destroys it. Throws `bad_request`
    /// if it is null.
    [[nodiscard]] static Device adopt(CUctx_st* context);

    [[nodiscard]] int ordinal() const noexcept;

    /// The product name, such as `NVIDIA H200`.
    [[nodiscard]] const std::string& name() const noexcept;

    /// The GPU's architecture, such as `sm_90`.
    [[nodiscard]] std::string arch() const;

    /// The architecture that `load` compiles a source for. It is `arch()` if NVRTC knows this GPU.
    /// Otherwise it is an earlier one, usually PTX such as `compute_90` for the driver to compile.
    /// Throws `library_missing` if NVRTC is absent, or can make nothing that runs here.
    [[nodiscard]] std::string compile_arch() const;

    /// Loads the image's best cubin for this device, or its best PTX if no cubin fits. Throws
    /// `bad_input` if the image has no code for this GPU, or if the driver rejects the code.
    [[nodiscard]] Module load(const Image& image) const;

    /// Compiles the source and loads the result. It compiles for `compile_arch()` unless the
    /// options name an architecture. Throws what `compile` and `load` of an image throw, and
    /// `library_missing` if the driver is too old for what NVRTC made.
    [[nodiscard]] Module load(const Source& source) const;
    [[nodiscard]] Module load(const Source& source, CompileOptions options) const;

    /// Allocates `count` elements of device memory, which are not initialised. Throws
    /// `out_of_memory` if they do not fit.
    template <class T>
    [[nodiscard]] Buffer<T> allocate(std::size_t count) const {
        return Buffer<T>{allocate_bytes(count, sizeof(T))};
    }

    /// Allocates an image or a volume, such as `{width, height}`, whose rows are padded. Its
    /// elements are not initialised. Throws `out_of_memory` if they do not fit.
    template <class T>
    [[nodiscard]] PitchedBuffer<T> allocate_pitched(Dim3 extent) const {
        const detail::Box box = detail::box_to_allocate(sizeof(T), extent);
        return {allocate_bytes(box.pitch * box.extent[1] * box.extent[2], 1), box};
    }

    /// Allocates `count` elements of page-locked host memory, which are not initialised. Throws
    /// `out_of_memory` if they cannot be pinned.
    template <class T>
    [[nodiscard]] PinnedBuffer<T> allocate_pinned(std::size_t count) const {
        return PinnedBuffer<T>{pin_bytes(count, sizeof(T))};
    }

    /// Allocates a buffer and copies a vector, array, string or span into it, as the next overload
    /// does.
    template <detail::HostRange Host>
    [[nodiscard]] Buffer<detail::ElementOf<Host>> upload(const Host& from) const {
        auto buffer = allocate<detail::ElementOf<Host>>(std::size(from));
        upload(from, buffer);
        return buffer;
    }

    /// Copies from the host to the device. It first waits for the work on every stream of the
    /// device, including non-blocking ones, and returns when the copy is done. To copy beside a
    /// running kernel, use `Stream::upload`. Throws `bad_request` if the sizes differ.
    template <detail::HostRange Host>
    void upload(const Host& from, DeviceSpan<detail::ElementOf<Host>> to) const {
        upload_bytes(detail::host_bytes(from), detail::bytes_of(to));
    }

    /// Copies a buffer or a view into a new vector, as the next overload does.
    template <detail::DeviceRange Range>
    [[nodiscard]] std::vector<detail::ElementOf<Range>> download(const Range& from) const {
        std::vector<detail::ElementOf<Range>> values(from.size());
        download(from, values);
        return values;
    }

    /// Copies from the device to the host. It waits as `upload` does. Throws `bad_request` if the
    /// sizes differ.
    template <detail::HostRange Host>
    void download(DeviceSpan<const detail::ElementOf<Host>> from,
                  Host&& to) const {  // NOLINT(cppcoreguidelines-missing-std-forward)
        download_bytes(detail::bytes_of(from), detail::host_bytes(to));
    }

    /// The same three for a `PitchedBuffer`, a `CudaArray` or a view of either. On the host the
    /// rows lie end to end, or `host_pitch` bytes apart if that is given.
    template <detail::HostRange Host, detail::Shaped To>
    void upload(const Host& from, To&& to,  // NOLINT(cppcoreguidelines-missing-std-forward)
                std::size_t host_pitch = 0) const {
        detail::check_copy_types<detail::ShapedElement<To>, detail::ElementOf<Host>>();
        const detail::Box box = box_of(to.view());
        copy_box(host_box_like(box, from, host_pitch), box);
    }

    template <detail::Shaped From>
    [[nodiscard]] auto download(const From& from) const {
        std::vector<std::remove_const_t<detail::ShapedElement<From>>> values(
            box_of(from.view()).count());
        download(from, values);
        return values;
    }

    template <detail::Shaped From, detail::HostRange Host>
    void download(const From& from, Host&& to,  // NOLINT(cppcoreguidelines-missing-std-forward)
                  std::size_t host_pitch = 0) const {
        detail::check_copy_types<std::remove_pointer_t<decltype(std::data(to))>,
                                 detail::ShapedElement<From>>();
        const detail::Box box = box_of(from.view());
        copy_box(box, host_box_like(box, to, host_pitch));
    }

    /// Whether this device supports peer access to the memory of `peer`.
    [[nodiscard]] bool can_access(const Device& peer) const;

    /// Lets this device's kernels use the memory of `peer`, in that direction only. Copies between
    /// devices do not need it. Throws `bad_request` unless `can_access(peer)`.
    void enable_access(const Device& peer) const;

    /// CUDA's legacy default stream, on which a launch runs unless it names another.
    [[nodiscard]] Stream default_stream() const noexcept;

    /// Waits for the work in every stream of the context.
    void synchronize() const;

    /// The `CUcontext`.
    [[nodiscard]] CUctx_st* native() const noexcept;

private:
    friend detail::Access;
    explicit Device(const detail::Shared<detail::DeviceState>& state) noexcept : state_{state} {}

    [[nodiscard]] detail::Allocation allocate_bytes(std::size_t count, std::size_t each) const;
    [[nodiscard]] detail::Allocation pin_bytes(std::size_t count, std::size_t each) const;
    void upload_bytes(std::span<const std::byte> from, DeviceSpan<std::byte> to) const;
    void download_bytes(DeviceSpan<const std::byte> from, std::span<std::byte> to) const;
    void copy_box(const detail::Box& from, const detail::Box& to) const;

    detail::Shared<detail::DeviceState> state_;
};

}  // namespace gantry
