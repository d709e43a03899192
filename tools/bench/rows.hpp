#pragma once

#include "tools/bench/compare.hpp"

#include <gantry/device.hpp>

#include <cstddef>

/// Each row checks the results of both sides before it times them.
namespace gantry::bench {

struct Measurement {
    Times seconds;
    std::size_t bytes;  ///< moved by one operation, or 0 for a row that measures latency
};

Measurement launch_checked(const Device& gpu);
Measurement launch_default_stream(const Device& gpu);
Measurement launch_raw_pointers(const Device& gpu);
Measurement vadd_large(const Device& gpu);
Measurement reduce_large(const Device& gpu);
Measurement reduce_small(const Device& gpu);
Measurement hash_large(const Device& gpu);
Measurement residual_9216(const Device& gpu);

// These need no GPU.
Measurement jit_cold();
Measurement inspect_cublas();

}  // namespace gantry::bench
