#include "particle.hpp"

__constant__ float gravity;

extern "C" __global__ void advance(Particle* particles, int count, float seconds) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        particles[i].velocity += gravity * seconds;
        particles[i].position += particles[i].velocity * seconds;
    }
}
