#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

/// The only code that needs nvcc.
namespace gantry::bench {

cudaError_t call_cub_transform(const float* A, float a, const float* B, float* C, int count,
                               cudaStream_t stream);

/// With a null `scratch`, it only sets `scratch_bytes`.
cudaError_t call_cub_sum(std::byte* scratch, std::size_t& scratch_bytes, const float* values,
                         float* total, int count, cudaStream_t stream);

}  // namespace gantry::bench
