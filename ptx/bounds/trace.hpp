#pragma once

#include "ptx/bounds/footprint.hpp"
#include "ptx/bounds/uses.hpp"
#include "ptx/syntax/ptx_code.hpp"

namespace gantry::detail::bounds {

/// An access as an instruction makes it.
struct TracedAccess {
    TermId address;
    TermId guard;  ///< when a thread makes it, in a turn of each loop around it
    PtxSpace space;
    Witness::Action action;
    std::uint32_t element_bytes;  ///< 0 if the instruction is not understood
    std::uint32_t lanes{1};
    std::uint32_t alignment{1};
    FlowId first_flow{no_flow};  ///< of a load, which has one for each lane
    FlowId stored{no_flow};
    std::uint32_t place{0};
    std::optional<HandleForm> handle{};  ///< so `address` is a texture or a surface
};

/// What one thread of a kernel does, in terms of the launch, the thread and the loops' turns.
struct Trace {
    std::vector<TracedAccess> accesses;
    std::vector<TermId> made_global;  ///< converted to an address in global memory
    std::vector<TermId> lost;         ///< stored, or given to an instruction that is not understood
    Uses uses;
};

/// Throws TooLarge, or an Error if the kernel's branches cannot be followed.
Trace trace_kernel(const PtxCode& code, std::span<const ParamPlace> params, Terms& terms);

}  // namespace gantry::detail::bounds
