template <class T, int UNROLL>
__global__ void scale(T* x) {
    x[0] *= UNROLL * STEP;
}
