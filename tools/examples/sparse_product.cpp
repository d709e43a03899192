// A sparse matrix in jagged-diagonal storage times a vector, staged in 66.5 KiB of shared memory.
// It prints the product.

#include <gantry/gantry.hpp>

#include <algorithm>
#include <functional>
#include <iostream>
#include <numeric>
#include <vector>

namespace {

constexpr const char* code = R"(
    #include <gantry/shared_arrays.hpp>

    // A block takes blockDim.x of the sorted rows, and shares their diagonals out along y.
    __global__ void multiply(const float* values, const int* ids, const int* starts, int diagonals,
                             const int* order, int rows, const float* x, float* y,
                             gantry::SharedArrays<float, int, int, float> staging) {
        float* my_values = staging.get<0>();
        int* my_ids = staging.get<1>();
        int* my_order = staging.get<2>();
        float* sums = staging.get<3>();
        const int lane = threadIdx.x, width = blockDim.x;
        const int row = blockIdx.x * width + lane;

        for (int d = threadIdx.y; d < diagonals; d += blockDim.y) {
            const bool is_there = row < starts[d + 1] - starts[d];
            my_values[d * width + lane] = is_there ? values[starts[d] + row] : 0;
            my_ids[d * width + lane] = is_there ? ids[starts[d] + row] : -1;
        }
        if (threadIdx.y == 0 && row < rows) my_order[lane] = order[row];
        __syncthreads();

        float sum = 0;
        for (int d = threadIdx.y; d < diagonals && my_ids[d * width + lane] >= 0; d += blockDim.y) {
            sum += my_values[d * width + lane] * x[my_ids[d * width + lane]];
        }
        sums[threadIdx.y * width + lane] = sum;
        __syncthreads();

        if (threadIdx.y == 0 && row < rows) {
            for (int part = 1; part < blockDim.y; ++part) sum += sums[part * width + lane];
            y[my_order[lane]] = sum;
        }
    })";

constexpr int rows = 1000;
constexpr int longest_row = 64;

int length_of(int row) {
    return (row * 37) % (longest_row + 1);
}

/// Diagonal d holds entry d of each row that has one, with the longest rows first.
struct Jagged {
    std::vector<int> order = std::vector<int>(rows);  ///< where each sorted row's result goes
    std::vector<int> starts{0};
    std::vector<float> values{};
    std::vector<int> ids{};  ///< the row of the vector that each value multiplies
};

Jagged make_matrix() {
    Jagged matrix;
    std::iota(matrix.order.begin(), matrix.order.end(), 0);
    std::ranges::sort(matrix.order, std::greater{}, length_of);
    for (int d = 0; d < longest_row; ++d) {
        for (const int row : matrix.order) {
            if (d < length_of(row)) {
                matrix.values.push_back(static_cast<float>(((row + d) % 9) - 4));
                matrix.ids.push_back(((13 * row) + (101 * d)) % rows);
            }
        }
        matrix.starts.push_back(static_cast<int>(matrix.values.size()));
    }
    return matrix;
}

}  // namespace

int main() try {
    const Jagged matrix = make_matrix();
    std::vector<float> x(rows);
    std::iota(x.begin(), x.end(), 1.0F);

    const gantry::Device gpu;
    const gantry::Kernel multiply = gpu.load(gantry::Source::text(code)).kernel("multiply");
    constexpr int width = 128;
    constexpr int parts = 4;
    const gantry::SharedArrays<float, int, int, float> staging{
        longest_row * width, longest_row * width, width, parts * width};

    auto y = gpu.allocate<float>(rows);
    multiply.launch({(rows + width - 1) / width, {width, parts}}, gpu.upload(matrix.values),
                    gpu.upload(matrix.ids), gpu.upload(matrix.starts), longest_row,
                    gpu.upload(matrix.order), rows, gpu.upload(x), y, staging);
    for (const float value : gpu.download(y)) {
        std::cout << value << '\n';
    }
} catch (const gantry::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
