#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

/// A stand-in for libcuda that records what reaches it, and runs no kernel. Gantry loads it as it
/// would the real one, through GANTRY_LIBCUDA. It has two sm_90 devices with 1 GiB each.
namespace gantry::test {

struct RecordedLaunch {
    std::string kernel;
    std::array<unsigned, 3> grid;
    std::array<unsigned, 3> block;
    unsigned shared_bytes;
    CUstream stream;
    CUcontext context;
    std::vector<std::byte> params;
};

/// Memory that the driver knows, beyond what was allocated from it.
struct Region {
    CUdeviceptr start;
    std::size_t size;
    CUmemorytype type;
    int ordinal;
    CUdeviceptr seen_at;  ///< by any device, or 0 if only its own sees it
};

struct Recording {
    // Set by tests.
    std::map<std::string, CUresult> failures;  ///< for the next call of, say, "cuMemAlloc"
    int capability_major{9};
    int max_block_threads{1024};
    int best_block_threads{768};
    /// The offsets and sizes that the driver "compiles" any PTX to.
    std::map<std::string, std::vector<std::pair<std::size_t, std::size_t>>> ptx_kernels;
    std::vector<Region> regions{{0x1000, 0x3000, CU_MEMORYTYPE_DEVICE, 0, 0}};
    bool reaches_pageable_memory{false};
    bool is_capturing{false};
    bool count_only{false};  ///< record nothing that would allocate

    // Set by the driver.
    std::vector<std::string> calls;
    std::vector<RecordedLaunch> launches;
    std::size_t launch_count{0};
    std::vector<std::string> loaded;  ///< "cubin" or "ptx"
    int live_handles{0};
    std::size_t allocated_bytes{0};
};

Recording& recording();

/// This thread's contexts, the current one last.
std::vector<CUcontext>& context_stack();

}  // namespace gantry::test
