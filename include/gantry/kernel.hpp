#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/argument.hpp>
#include <gantry/detail/launch_call.hpp>
#include <gantry/detail/native.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/launch_config.hpp>
#include <gantry/signature.hpp>
#include <gantry/value.hpp>

#include <array>
#include <cstddef>
#include <span>

namespace gantry {

namespace detail {
struct KernelState;
}

/// How many blocks of a kernel a device runs at once. Later releases add fields at the end.
struct Occupancy {
    std::size_t block_threads{0};
    std::size_t blocks_per_multiprocessor{0};
    std::size_t blocks{0};  ///< on the whole device: the limit for a cooperative launch
    double fraction{0};     ///< active warps, as a share of the most that the device holds
};

/// A kernel that is loaded on a device. It keeps its module alive. It is a thread-safe handle that
/// is cheap to copy.
class GANTRY_API Kernel {
public:
    /// Checks the arguments against the kernel's parameters, packs them, and queues the kernel on
    /// the stream of `config`, or on the default stream. It returns without waiting. `config` is a
    /// `LaunchConfig`, or a grid and a block in braces.
    ///
    /// Argument types are matched at the first launch with those types. Later launches that are
    /// proved to stay inside their buffers make no heap allocation, and take no lock. The exception
    /// is memory from `Stream::allocate`: it takes a lock, and on another stream an event.
    ///
    /// Launches nothing if it throws:
    /// - `arguments_refused` if an argument does not fit its parameter, or points to memory that
    ///   the kernel cannot use, or if some thread would certainly go outside a buffer or shared
    ///   memory.
    /// - `bad_launch` if the grid, block, cluster or shared memory size exceeds a limit.
    /// - `bad_request` if the stream belongs to another device.
    template <class... Args>
    void launch(const detail::LaunchCall& config, const Args&... args) const {
        const std::array<detail::Argument, sizeof...(Args)> described{detail::describe(args)...};
        launch_described(config, {described.data(), sizeof...(Args)});
    }

    /// Does what `launch` does, for a list of arguments that is built at run time.
    void launch_values(const detail::LaunchCall& config, std::span<const Value> values) const;

    /// Launches with a parameter block that is already packed, such as `ParamPacker::bytes()`. It
    /// queues and throws as `launch` does, but cannot check types. Each pointer that the kernel
    /// uses is held to its allocation.
    void launch_packed(const detail::LaunchCall& config, std::span<const std::byte> block) const;

    /// A handle to the same kernel that refuses any argument that would need a conversion, such as
    /// a `double` for a `float`.
    [[nodiscard]] Kernel strict() const;

    /// The occupancy with the block, cluster and shared memory size of `config`. Throws
    /// `bad_launch` if `config` exceeds a limit.
    [[nodiscard]] Occupancy occupancy(const LaunchConfig& config) const;

    /// The most dynamic shared memory that a block can have: the device's limit, less the kernel's
    /// static shared memory.
    [[nodiscard]] std::size_t max_shared_bytes() const noexcept;

    /// The parameter layout of the code that was loaded.
    [[nodiscard]] const Signature& signature() const noexcept;

    /// The `CUfunction`.
    [[nodiscard]] CUfunc_st* native() const noexcept;

private:
    friend detail::Access;
    explicit Kernel(const detail::Shared<const detail::KernelState>& state) noexcept
        : state_{state} {}

    void launch_described(const detail::LaunchCall& call,
                          std::span<const detail::Argument> arguments) const;

    detail::Shared<const detail::KernelState> state_;
};

}  // namespace gantry
