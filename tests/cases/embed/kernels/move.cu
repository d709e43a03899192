#include "../common/particle.h"
#include <limits.cuh>
__constant__ float gravity[3];
extern "C" __global__ void move(Particle one, float* out, int count) {
    if (count < most) out[count] = one.position + gravity[1];
}
template <class T> __global__ void fill(T* out, T value) { *out = value; }
