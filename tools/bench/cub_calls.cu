#include "tools/bench/cub_calls.hpp"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/functional>

namespace gantry::bench {
namespace {

struct ScaleAndAdd {
    float a;
    __device__ float operator()(float x, float y) const { return fmaf(a, x, y); }
};

}  // namespace

cudaError_t call_cub_transform(const float* A, float a, const float* B, float* C, int count,
                               cudaStream_t stream) {
    // Saying that the arguments may be copied lets CUB choose its fastest way to load them.
    return cub::DeviceTransform::Transform(cuda::std::make_tuple(A, B), C, count,
                                           cuda::proclaim_copyable_arguments(ScaleAndAdd{a}),
                                           stream);
}

cudaError_t call_cub_sum(std::byte* scratch, std::size_t& scratch_bytes, const float* values,
                         float* total, int count, cudaStream_t stream) {
    return cub::DeviceReduce::Sum(scratch, scratch_bytes, values, total, count, stream);
}

}  // namespace gantry::bench
