// A layer norm with a block for each row. Each load and store is of VECTOR numbers, which must
// divide the row.
#include <cuda_bf16.h>

struct alignas(2 * VECTOR) Numbers {
    __nv_bfloat16 lanes[VECTOR];
};

__device__ float block_sum(float value) {
    __shared__ float of_warps[32];
    for (int step = 16; step > 0; step /= 2) {
        value += __shfl_xor_sync(~0u, value, step);
    }
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        of_warps[threadIdx.x / 32] = value;
    }
    __syncthreads();
    float sum = 0;
    for (int warp = 0; warp < blockDim.x / 32; ++warp) {
        sum += of_warps[warp];
    }
    return sum;
}

__global__ void layer_norm(const __nv_bfloat16* x, const __nv_bfloat16* weight, __nv_bfloat16* y,
                           int columns) {
    const auto* in = reinterpret_cast<const Numbers*>(x + size_t(blockIdx.x) * columns);
    auto* out = reinterpret_cast<Numbers*>(y + size_t(blockIdx.x) * columns);
    float sum = 0, squares = 0;
    for (int i = threadIdx.x; i < columns / VECTOR; i += blockDim.x) {
        const Numbers numbers = in[i];
        for (const float value : numbers.lanes) {
            sum += value;
            squares += value * value;
        }
    }
    const float mean = block_sum(sum) / columns;
    const float scale = rsqrtf(block_sum(squares) / columns - mean * mean + 1e-5f);
    for (int i = threadIdx.x; i < columns / VECTOR; i += blockDim.x) {
        Numbers numbers = in[i];
        const Numbers weights = reinterpret_cast<const Numbers*>(weight)[i];
        for (int lane = 0; lane < VECTOR; ++lane) {
            numbers.lanes[lane] =
                (float(numbers.lanes[lane]) - mean) * scale * float(weights.lanes[lane]);
        }
        out[i] = numbers;
    }
}
