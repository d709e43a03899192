#pragma once

#include <gantry/detail/shared.hpp>
#include <gantry/dim3.hpp>
#include <gantry/stream.hpp>

#include <concepts>
#include <cstddef>
#include <optional>

namespace gantry {

namespace detail {

struct LaunchRequest {
    Dim3 extent;                ///< in blocks, or in threads if there is no `block`
    std::optional<Dim3> block;  ///< none: Gantry chooses
    std::size_t shared_bytes{0};
    Shared<StreamState> stream{};  ///< none: the default stream
    bool is_cooperative{false};
    bool is_dependent{false};
    std::optional<Dim3> cluster{};
};

}  // namespace detail

/// The grid, block, shared memory and stream of a launch. It is a plain value: each function gives
/// a changed copy, and throws nothing. The launch checks the numbers against the limits of the
/// device and the kernel. A grid with no blocks does nothing.
class LaunchConfig {
public:
    LaunchConfig(Dim3 grid, Dim3 block) noexcept : state_{grid, block} {}

    /// The same launch on `stream`, in place of the default stream.
    [[nodiscard]] LaunchConfig on(const Stream& stream) const noexcept {
        return {state_, state_.shared_bytes, stream.state_};
    }

    /// The same launch with this much dynamic shared memory for each block. An argument of type
    /// `SharedArrays` brings its own.
    [[nodiscard]] LaunchConfig shared_bytes(std::size_t bytes) const noexcept {
        return {state_, bytes, state_.stream};
    }

    /// The same launch with all its blocks running at once, so that they may wait for each other.
    [[nodiscard]] LaunchConfig cooperative() const noexcept {
        LaunchConfig changed = *this;
        changed.state_.is_cooperative = true;
        return changed;
    }

    /// The same launch with its blocks in clusters of this many.
    [[nodiscard]] LaunchConfig cluster(Dim3 blocks) const noexcept {
        LaunchConfig changed = *this;
        changed.state_.cluster.emplace(blocks.x(), blocks.y(), blocks.z());
        return changed;
    }

    /// The same launch, which may start before the kernel ahead of it in its stream has ended. It
    /// must call `cudaGridDependencySynchronize()` before it touches that kernel's results.
    [[nodiscard]] LaunchConfig programmatic_dependent() const noexcept {
        LaunchConfig changed = *this;
        changed.state_.is_dependent = true;
        return changed;
    }

private:
    friend detail::Access;
    friend LaunchConfig cover(Dim3 elements) noexcept;
    explicit LaunchConfig(Dim3 elements) noexcept : state_{elements, {}} {}

    // These copy number by number: a wide load of numbers that were just stored stalls the CPU.
    static Dim3 copy_of(const Dim3& dim) noexcept { return {dim.x(), dim.y(), dim.z()}; }
    static std::optional<Dim3> copy_of(const std::optional<Dim3>& dim) noexcept {
        return dim ? std::optional<Dim3>{std::in_place, dim->x(), dim->y(), dim->z()}
                   : std::nullopt;
    }

    LaunchConfig(const detail::LaunchRequest& from, std::size_t shared_bytes,
                 const detail::Shared<detail::StreamState>& stream) noexcept
        : state_{copy_of(from.extent), copy_of(from.block), shared_bytes,         stream,
                 from.is_cooperative,  from.is_dependent,   copy_of(from.cluster)} {}

    detail::LaunchRequest state_;
};

/// At least one thread for each element, in blocks of the size that gives the kernel its best
/// occupancy, or that it requires. The grid is rounded up to whole blocks and clusters, so the
/// kernel must check its index.
[[nodiscard]] inline LaunchConfig cover(Dim3 elements) noexcept {
    return LaunchConfig{elements};
}

template <std::integral X, std::integral Y, std::integral Z = int>
[[nodiscard]] LaunchConfig cover(X x, Y y, Z z = 1) noexcept {
    return cover(Dim3{x, y, z});
}

}  // namespace gantry
