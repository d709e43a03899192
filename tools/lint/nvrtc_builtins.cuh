// What NVRTC declares by itself, as far as the bundled kernels use it, so that clang-tidy can read
// them. Only tools/lint.sh includes this.

#pragma once
#pragma clang system_header

#include <__clang_cuda_builtin_vars.h>

#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(threads) __attribute__((launch_bounds(threads)))

using size_t = decltype(sizeof(0));

struct alignas(16) float4 {
    float x, y, z, w;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

__device__ void* memcpy(void* to, const void* from, size_t bytes);
__device__ float fmaf(float a, float b, float c);
__device__ float __fmul_rn(float a, float b);
__device__ double __dmul_rn(double a, double b);
__device__ unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift);

template <class T>
__device__ T min(T a, T b);
template <class T>
__device__ T max(T a, T b);
template <class T>
__device__ T __ldg(const T* address);
template <class T>
__device__ T __ldcs(const T* address);
template <class T>
__device__ void __stcs(T* address, T value);
template <class T>
__device__ T __shfl_down_sync(unsigned mask, T value, unsigned distance);
