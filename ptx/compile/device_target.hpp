#pragma once

#include "ptx/compile/nvrtc.hpp"
#include "ptx/image/arch.hpp"

#include <string_view>
#include <vector>

/// What to compile for, so that the result runs on a GPU with its driver.
namespace gantry::detail {

struct CompilerAbilities {
    CudaVersion version;
    std::vector<unsigned> architectures;  ///< in order
};

/// Of the NVRTC that would be loaded; from the cache if it can be, since loading it takes long.
CompilerAbilities compiler_abilities(bool use_cache);

struct GpuAndDriver {
    std::string_view name;
    unsigned arch;
    CudaVersion driver;  ///< the newest CUDA that it runs
};

/// The GPU's own if NVRTC has it. Otherwise PTX for the driver to compile, or a cubin for an
/// earlier chip of the same generation. The error gives both versions.
Arch target_for(const GpuAndDriver& gpu, const CompilerAbilities& nvrtc);

}  // namespace gantry::detail
