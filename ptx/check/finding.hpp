#pragma once

#include "ptx/bounds/footprint.hpp"
#include "ptx/image/kernel_record.hpp"
#include "ptx/signature/fit.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

/// What is wrong with a launch, as plain data. words.hpp makes the messages.
namespace gantry::detail {

/// Each names the facts that come with it.
enum class FindingKind : unsigned char {
    // From packing.
    argument_count,  ///< `Amount`
    extra_argument,  ///< one more was pushed to a `ParamPacker`
    type,            ///< `Misfit`
    conversion,      ///< the host's `TypeRef`, which strict packing does not convert
    value,           ///< a `Number` that the parameter's type cannot hold
    second_shared_arrays,

    // From the check of the parameter block.
    block_size,           ///< `Amount`, in bytes
    lost_buffer,          ///< its context has been reset or destroyed
    foreign_handle,       ///< a texture or a surface of another context
    unreachable_pointer,  ///< `LocatedPointer`
    misaligned_pointer,   ///< `LocatedPointer`

    // From the check of the shape.
    grid_range,        ///< `OutOfRange`
    block_range,       ///< `OutOfRange`
    cluster_range,     ///< `OutOfRange`
    block_threads,     ///< `TooManyThreads`
    shared_bytes,      ///< `Amount`
    required_block,    ///< `Mismatch`
    required_cluster,  ///< `Mismatch`
    no_clusters,       ///< on this device
    missing_cluster,
    partial_cluster,  ///< `Mismatch` of the grid with the cluster
    cluster_blocks,   ///< `Amount`

    // From the check of what the kernel reads and writes.
    overrun,     ///< `OverrunRef`
    bad_handle,  ///< `BadHandle`

    // From the driver's occupancy calls, once it has refused a launch.
    resident_cluster,  ///< `Amount`
    cooperative_grid,  ///< `Residency`
};

struct Amount {
    std::size_t given;
    std::size_t allowed;
    std::size_t device_allows{0};  ///< of shared memory, static and dynamic together
};

struct Number {
    NumberFormat format;
    std::array<std::byte, 16> bytes{};
};

/// What a device finds at an address.
struct AddressInfo {
    enum class Kind : unsigned char {
        reachable,
        untold,  ///< the question failed, so there is nothing to hold against it
        unallocated,
        pageable_host,
        unmapped_host,
        mapped_elsewhere,  ///< the device sees this memory at `alias`
        other_device,      ///< `device`, to which there is no peer access
    };

    Kind kind{Kind::reachable};
    bool ends_allocation{false};  ///< so it may be freed memory, or a good end of an array
    bool is_uncertain{false};     ///< it is refused, but a right program could cause that
    int device{0};
    std::uint64_t alias{0};
    Reach allocation{unbounded_reach};  ///< counted from the address; unbounded if it is not known

    [[nodiscard]] bool is_refused() const noexcept { return kind > Kind::untold; }
};

struct LocatedPointer {
    PointerMember member;
    std::uint64_t address;
    AddressInfo info;
};

struct OutOfRange {
    Extent given;
    std::int64_t least;
    Extent most;
};

struct TooManyThreads {
    Extent block;
    std::size_t allowed;
    std::size_t device_allows;
};

struct Mismatch {
    Extent given;
    Extent required;
};

struct Residency {
    std::size_t given;
    std::size_t fitting;
    std::size_t block_threads;
    bool counts_clusters;
};

/// The memory that a launch puts behind one of a kernel's bases.
struct GivenMemory {
    Reach own{unbounded_reach};  ///< of a buffer, a view, a variable or shared memory
    AddressInfo info{};
    std::optional<std::uint64_t> address{};  ///< of a pointer
    bool is_read_only{false};

    [[nodiscard]] Room room() const noexcept {
        if (address == 0U || (info.is_refused() && info.allocation.is_empty())) {
            return {{0, 0}, Room::Use::none};
        }
        return {
            {std::max(own.begin, info.allocation.begin), std::min(own.end, info.allocation.end)},
            is_read_only ? Room::Use::reading : Room::Use::any};
    }
};

/// An access that one thread certainly makes and must not, and the launch that leads to it.
struct Overrun {
    Base base;
    GivenMemory given;
    Witness witness;
    std::vector<std::byte> block;
    std::array<std::uint32_t, 3> grid;
    std::array<std::uint32_t, 3> threads;
};

using OverrunRef = std::shared_ptr<const Overrun>;

struct BadHandle {
    enum class Fault : unsigned char {
        none,
        number,   ///< of a type that is too narrow to be a handle
        unknown,  ///< to the context, as 0 is
        form,     ///< `given` is not what is `wanted`
    };

    Fault fault;
    std::size_t offset;  ///< in the block
    std::uint64_t value;
    HandleForm wanted;
    HandleForm given{};
};

struct Finding {
    using Facts =
        std::variant<std::monostate, Amount, Misfit, TypeRef, Number, LocatedPointer, OutOfRange,
                     TooManyThreads, Mismatch, Residency, OverrunRef, BadHandle>;

    FindingKind kind;
    Facts facts{};
    std::optional<std::size_t> argument{};  ///< counted from 0
};

using Findings = std::vector<Finding>;

}  // namespace gantry::detail
