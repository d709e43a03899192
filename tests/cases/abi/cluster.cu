// The input of format-2.lock.
enum class Border { none = -1, wrap, clamp };

struct alignas(32) Tile {
    float values[8];
};

class Tiles {
    Tile* first;
    int count;
};

__managed__ unsigned progress;

__global__ void blur(Tiles tiles, Border border) {}

typedef float __align__(16) Row[4];

struct Traits {
    using Value = float;
};

template <Border, class T>
__global__ void pad(Row* rows, typename T::Value with) {}
template __global__ void pad<Border::wrap, Traits>(Row*, float);

#if __CUDA_ARCH__ >= 900
__global__ void __launch_bounds__(128, 1, 4) across_cluster(Tile* tiles) {}
#endif
