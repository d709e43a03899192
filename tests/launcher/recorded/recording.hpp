#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

/// A stand-in for libcuda that records what reaches it, and runs no kernel. A test hands it to
/// Gantry with `use_driver`, and a program that a test starts loads it through GANTRY_LIBCUDA.
///
/// It has two sm_90 devices that share 1 GiB. Each has
/// 10 multiprocessors of 2,048 threads, and 100,000 bytes of shared memory for a block.
namespace gantry::test {

struct RecordedLaunch {
    std::string kernel;
    std::array<unsigned, 3> grid;
    std::array<unsigned, 3> block;
    unsigned shared_bytes;
    CUstream stream;
    CUcontext context;
    std::vector<std::byte> params;
    bool is_cooperative{false};
    bool is_dependent{false};
    std::array<unsigned, 3> cluster{};
};

/// Memory that the driver knows, beyond what was allocated from it.
struct Region {
    CUdeviceptr start{0};
    std::size_t size{0};
    CUmemorytype type{};
    int ordinal{0};
    CUdeviceptr seen_at{0};  ///< by any device, or 0 if only its own sees it
    bool is_mapping{false};  ///< from `cuMemMap`
};

struct Recording {
    // Set by tests.
    std::map<std::string, CUresult> failures;  ///< for the next call of, say, "cuMemAlloc"
    std::size_t failing_call{0};               ///< the call of this number fails, counted from 1
    std::string faulting_kernel;               ///< after whose launch every call in a context fails
    std::array<int, 2> capability_major{9, 9};
    bool has_peer_access{true};
    int static_shared_bytes{0};
    int max_block_threads{1024};
    int best_block_threads{768};
    /// The offsets and sizes that the driver "compiles" any PTX to.
    std::map<std::string, std::vector<std::pair<std::size_t, std::size_t>>> ptx_kernels;
    std::vector<Region> regions{{0x1000, 0x3000, CU_MEMORYTYPE_DEVICE, 0, 0}};
    bool reaches_pageable_memory{false};
    bool is_full{false};       ///< no device memory is left
    bool is_capturing{false};  ///< every created stream, for the host and in global mode
    bool count_only{false};    ///< record nothing that would allocate
    std::function<void(const RecordedLaunch&)> on_launch;  ///< to write what a kernel would have
    /// Non-blocking streams whose launches and copies run only when a call waits for them.
    std::set<CUstream> slow_streams;

    // Set by the driver.
    std::vector<std::string> calls;
    std::vector<RecordedLaunch> launches;
    std::size_t launch_count{0};      ///< while `count_only` is set
    std::vector<std::string> loaded;  ///< "cubin" or "ptx"
    CUstream last_freed_on{nullptr};
    std::vector<std::pair<CUstream, CUstream>> waits;  ///< each first for an event of the second
    int live_handles{0};
    std::size_t allocated_bytes{0};
    bool has_faulted{false};
    int misuses{0};  ///< uses of what is gone, and calls that would ruin the host's capture
    std::vector<std::uint64_t> tensor_map;  ///< the last one's type, extents, strides and box
};

Recording& recording();

/// This thread's contexts, the current one last.
std::vector<CUcontext>& context_stack();

// What a host may do behind Gantry's back.
CUcontext create_context(int ordinal);
CUstream create_stream(CUcontext context);
void destroy_stream(CUstream stream);

/// Frees all that is in it. A primary context is then reset, and any other is gone.
void wipe_context(CUcontext context);

/// Takes back what a failure has left with the driver.
void forget_leaks();

}  // namespace gantry::test
