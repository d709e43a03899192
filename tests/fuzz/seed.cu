// tools/fuzz.sh builds this into each format, for the fuzzers to start from.

__constant__ int table[4] = {1, 2, 3, 4};

namespace shapes {
enum class Kind : char { flat = -1, round };
struct Base {
    short id;
};
template <class T, int N>
struct Node : Base {
    T values[N][2];
    unsigned flag : 3;
    union {
        int whole;
        float part;
    };
    const Node* next;
};
}  // namespace shapes

struct alignas(64) Line {
    int2 ends[2];
};

extern "C" __global__ void __launch_bounds__(64)
    k(shapes::Node<float, 2> node, shapes::Kind kind, Line line, const float (*rows)[3], int* out) {
    *out = table[node.id];
}

template <class... T>
__global__ void each(void (*visit)(T...), const T*... items) {}
template __global__ void each(void (*)(int2, Line), const int2*, const Line*);
