// C = a * A + B. Right for any one-dimensional launch, and fastest with a thread for every four
// elements. C may be A or B.

namespace {

__device__ bool is_aligned(const float* pointer) {
    return reinterpret_cast<unsigned long long>(pointer) % sizeof(float4) == 0;
}

__device__ void add_in_vectors(const float* A, float a, const float* B, float* C, unsigned count) {
    const size_t thread = (size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
    const size_t threads = size_t{gridDim.x} * blockDim.x;
    const unsigned vectors = count / 4;
#pragma unroll 1
    for (size_t i = thread; i < vectors; i += threads) {
        const float4 x = reinterpret_cast<const float4*>(A)[i];
        const float4 y = reinterpret_cast<const float4*>(B)[i];
        const float4 z{fmaf(a, x.x, y.x), fmaf(a, x.y, y.y), fmaf(a, x.z, y.z), fmaf(a, x.w, y.w)};
        __stcs(reinterpret_cast<float4*>(C) + i, z);
    }
#pragma unroll 1
    for (size_t i = (size_t{vectors} * 4) + thread; i < count; i += threads) {
        C[i] = fmaf(a, A[i], B[i]);
    }
}

// Each thread loads four elements before it stores one, to keep as many bytes in flight.
__device__ void add_in_scalars(const float* A, float a, const float* B, float* C, unsigned count) {
    const size_t tile = size_t{blockDim.x} * 4;
    for (size_t first = (blockIdx.x * tile) + threadIdx.x; first < count;
         first += gridDim.x * tile) {
        float results[4]{};
        for (size_t k = 0; k < 4; ++k) {
            if (const size_t i = first + (k * blockDim.x); i < count) {
                results[k] = fmaf(a, A[i], B[i]);
            }
        }
        for (size_t k = 0; k < 4; ++k) {
            if (const size_t i = first + (k * blockDim.x); i < count) {
                __stcs(C + i, results[k]);
            }
        }
    }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(1024)
    vadd(const float* A, float a, const float* B, float* C, int N) {
    const auto count = static_cast<unsigned>(max(N, 0));
    if (is_aligned(A) && is_aligned(B) && is_aligned(C)) {
        add_in_vectors(A, a, B, C, count);
    } else {
        add_in_scalars(A, a, B, C, count);
    }
}
