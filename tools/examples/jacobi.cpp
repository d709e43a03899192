// Damped Jacobi on the dense matrix of a 96 x 96 grid, ten iterations to a replay of one graph.

#include <gantry/gantry.hpp>

#include <cmath>
#include <iostream>

namespace {

constexpr const char* code = R"(
    __constant__ int side;   // of the grid
    __constant__ int order;  // of the matrix
    __constant__ float alpha;

    // Each point has 5 on the diagonal and -1 for each neighbour, so the diagonal dominates.
    __global__ void build(float* A, float* b) {
        const int column = blockIdx.x * blockDim.x + threadIdx.x;
        const int row = blockIdx.y * blockDim.y + threadIdx.y;
        if (row >= order || column >= order) return;
        const int distance = abs(row / side - column / side) + abs(row % side - column % side);
        A[size_t(row) * order + column] = distance == 0 ? 5 : distance == 1 ? -1 : 0;
        if (column == 0) b[row] = 1 + row % 7;
    }

    __global__ void relax(const float* A, const float* r, float* x) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < order) x[i] += alpha * r[i] / A[size_t(i) * order + i];
    }

    __global__ void square(float* r) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < order) r[i] *= r[i];
    })";

constexpr std::size_t side = 96;
constexpr std::size_t order = side * side;
constexpr int iterations_in_graph = 10;

}  // namespace

int main() try {
    const gantry::Device gpu;
    const gantry::Stream stream{gpu};
    const gantry::Module module = gpu.load(gantry::Source::text(code));
    module.set("side", side);
    module.set("order", order);
    module.set("alpha", 0.95);

    auto A = gpu.allocate<float>(order * order);
    auto b = gpu.allocate<float>(order);
    auto x = gpu.allocate<float>(order);
    auto squares = gpu.allocate_pinned<float>(1);
    module.kernel("build").launch(gantry::cover(order, order).on(stream), A, b);
    stream.fill(x, 0);

    const gantry::Kernel relax = module.kernel("relax");
    const gantry::Graph iterate{gpu, [&](const gantry::Stream& recorded) {
                                    auto r = recorded.allocate<float>(order);
                                    auto total = recorded.allocate<float>(1);
                                    for (int i = 0; i < iterations_in_graph; ++i) {
                                        gantry::kernels::residual(recorded, A, order, x, b, r);
                                        relax.launch(gantry::cover(order).on(recorded), A, r, x);
                                    }
                                    gantry::kernels::residual(recorded, A, order, x, b, r);
                                    module.kernel("square").launch(
                                        gantry::cover(order).on(recorded), r);
                                    gantry::kernels::sum(recorded, r, total);
                                    recorded.download(total, squares);
                                }};

    for (int done = iterations_in_graph; done <= 500; done += iterations_in_graph) {
        iterate.launch(stream);
        stream.synchronize();
        const float norm = std::sqrt(squares[0]);
        std::cout << "iteration " << done << " residual " << norm << '\n' << std::flush;
        if (norm < 0.005F) {
            std::cout << "converged, and the middle point is "
                      << gpu.download(x)[(order + side) / 2] << '\n';
            return 0;
        }
    }
    std::cerr << "it did not converge\n";
    return 1;
} catch (const gantry::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
