#pragma once

#include "tools/bench/measure.hpp"

#include <gantry/device.hpp>

#include <cstddef>
#include <string>

/// Each row checks the results of both sides before it times them.
namespace gantry::bench {

struct Measurement {
    Times seconds{};
    std::size_t bytes{0};   ///< moved by one operation, or 0 for a row that measures latency
    bool is_memory{false};  ///< so the two figures are bytes, and not seconds
};

Measurement launch_checked(const Device& gpu);
Measurement launch_default_stream(const Device& gpu);
Measurement launch_raw_pointers(const Device& gpu);
Measurement launch_stream_buffers(const Device& gpu);
Measurement launch_other_stream(const Device& gpu);
Measurement launch_changing(const Device& gpu);
Measurement launch_changing_tiled(const Device& gpu);
Measurement launch_c_api(const Device& gpu);
Measurement launch_threads(const Device& gpu);
Measurement launch_graph_replay(const Device& gpu);
Measurement stream_symbol(const Device& gpu);
Measurement stream_copy(const Device& gpu);
Measurement vadd_large(const Device& gpu);
Measurement reduce_large(const Device& gpu);
Measurement reduce_small(const Device& gpu);
Measurement hash_large(const Device& gpu);
Measurement residual_9216(const Device& gpu);
Measurement run_start(const Device& gpu);
Measurement run_ncu(const Device& gpu);
Measurement run_memory(const Device& gpu);
Measurement tune_parallel(const Device& gpu);
Measurement tune_expect(const Device& gpu);
Measurement check_tiny_launches(const Device& gpu);
Measurement check_large_kernels(const Device& gpu);

// These need no GPU.
Measurement jit_cold();
Measurement jit_warm_vadd();
Measurement jit_warm_cub();
Measurement jit_warm_crowded();
Measurement jit_edit();
Measurement jit_parallel();
Measurement jit_program();
Measurement jit_program_nvrtc();
Measurement inspect_cublas();
Measurement abi_check();
Measurement abi_lock_cublas();
Measurement abi_diff();
Measurement include_readme();
Measurement limits_time();
Measurement limits_host_code();
Measurement limits_memory();
Measurement tenfold_time();
Measurement tenfold_memory();

/// What the `jit/warm` rows do in a new process. It prints the seconds, and then the cubin.
void time_hit(const std::string& name, const std::string& folder);

}  // namespace gantry::bench
