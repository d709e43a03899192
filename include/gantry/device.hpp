#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/buffer.hpp>
#include <gantry/compile.hpp>
#include <gantry/detail/native.hpp>
#include <gantry/detail/ranges.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/module.hpp>
#include <gantry/pinned_buffer.hpp>
#include <gantry/stream.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace gantry {

namespace detail {
struct DeviceState;
}

/// A GPU, used through its primary context, which the CUDA runtime shares, or through one of the
/// host's. Cheap to copy. Whatever it makes may outlive it.
class GANTRY_API Device {
public:
    Device() : Device{0} {}
    explicit Device(int ordinal);

    /// 0 where there is no working driver; the constructor's error then says why.
    [[nodiscard]] static int count();

    /// In order of their ordinals. It throws if there is none.
    [[nodiscard]] static std::vector<Device> all();

    /// Works in a `CUcontext` of the host's, and never destroys it.
    [[nodiscard]] static Device adopt(CUctx_st* context);

    [[nodiscard]] int ordinal() const noexcept;

    [[nodiscard]] const std::string& name() const noexcept;

    /// `sm_90`, say.
    [[nodiscard]] std::string arch() const;

    /// What `load` compiles a source for: `arch()`, or if NVRTC is too old to know this GPU, PTX
    /// such as `compute_90` for the driver to compile.
    [[nodiscard]] std::string compile_arch() const;

    /// Loads the image's best cubin for this device, or failing that its best PTX.
    [[nodiscard]] Module load(const Image& image) const;

    /// Compiles for this device, unless the options name an architecture, and loads the result.
    [[nodiscard]] Module load(const Source& source) const;
    [[nodiscard]] Module load(const Source& source, CompileOptions options) const;

    /// The elements are not initialised.
    template <class T>
    [[nodiscard]] Buffer<T> allocate(std::size_t count) const {
        return Buffer<T>{allocate_bytes(count, sizeof(T))};
    }

    /// Likewise, in host memory.
    template <class T>
    [[nodiscard]] PinnedBuffer<T> allocate_pinned(std::size_t count) const {
        return PinnedBuffer<T>{pin_bytes(count, sizeof(T))};
    }

    template <detail::HostRange Host>
    [[nodiscard]] Buffer<detail::ElementOf<Host>> upload(const Host& from) const {
        auto buffer = allocate<detail::ElementOf<Host>>(std::size(from));
        upload(from, buffer);
        return buffer;
    }

    /// Copies run after the work already queued, return once they are done, and need equal sizes
    /// on both sides.
    template <detail::HostRange Host>
    void upload(const Host& from, DeviceSpan<detail::ElementOf<Host>> to) const {
        upload_bytes(detail::host_bytes(from), detail::bytes_of(to));
    }

    template <detail::DeviceRange Range>
    [[nodiscard]] std::vector<detail::ElementOf<Range>> download(const Range& from) const {
        std::vector<detail::ElementOf<Range>> values(from.size());
        download(from, values);
        return values;
    }

    template <detail::HostRange Host>
    void download(DeviceSpan<const detail::ElementOf<Host>> from,
                  Host&& to) const {  // NOLINT(cppcoreguidelines-missing-std-forward)
        download_bytes(detail::bytes_of(from), detail::host_bytes(to));
    }

    /// Whether its kernels could use the memory of `peer`.
    [[nodiscard]] bool can_access(const Device& peer) const;

    /// Lets them, in this one direction. Copies between devices do not need it.
    void enable_access(const Device& peer) const;

    /// Where a launch runs unless it names a stream: CUDA's legacy default stream.
    [[nodiscard]] Stream default_stream() const noexcept;

    /// Waits for the work in every stream.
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

    detail::Shared<detail::DeviceState> state_;
};

}  // namespace gantry
