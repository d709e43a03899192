// With wide.ptx, the input of format-1.lock.
#include "scene.cuh"

__constant__ float table[TABLE];
__device__ scene::Node* first;

__global__ void __launch_bounds__(256) shade(scene::Params params, const float* __restrict__ light) {}

extern "C" __global__ void clear(float* values, const int count) {}

template <class T>
__global__ void scale(T* values, T factor) {}

namespace {
__global__ void hidden(char flag) {}
}  // namespace
