#pragma once

#include "ptx/image/arch.hpp"

#include <gantry/error.hpp>

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

/// What the driver tells about its GPUs without the cost of a context.
namespace gantry::detail {

/// x, y and z.
using Extent = std::array<std::int64_t, 3>;

struct DeviceInfo {
    int ordinal;
    CUdevice handle;
    std::string name;
    Arch arch;
    std::size_t memory_bytes;
    Extent max_grid;
    Extent max_block;
    std::int64_t max_block_threads;
    bool reaches_pageable_memory;  ///< so any host pointer is good on it
};

/// Starts the driver. It is at least 1: with no GPU, the error says why there is none.
int device_count();

/// Whether an error from opening a device says that there is none, and not that one failed.
bool means_no_gpu(const Error& error) noexcept;

DeviceInfo device_info(int ordinal);

/// "device 0 (NVIDIA H200)".
std::string label_of(const DeviceInfo& device);

}  // namespace gantry::detail
