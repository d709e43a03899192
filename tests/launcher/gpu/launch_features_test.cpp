#include "tests/launcher/tensor_map_cases.hpp"
#include "tests/support/gpu.hpp"

#include <fmt/core.h>

#include <cmath>
#include <future>
#include <numeric>

namespace gantry::test {
namespace {

struct alignas(128) Tile {
    std::array<char, 128> bytes;
};
struct Cell {
    int value;
};

TEST_CASE("shared arrays are aligned and apart and may fill the device's limit") {
    const Device gpu = require_gpu();
    const Kernel probe = gpu.load(Source::text(R"(
        #include <gantry/shared_arrays.hpp>
        struct alignas(128) Tile { char bytes[128]; };
        __global__ void probe(gantry::SharedArrays<char, double, Tile, char> arrays, long* out) {
            __shared__ volatile char fixed[1001];
            fixed[threadIdx.x] = 9;
            for (unsigned i = 0; i < arrays.size<0>(); ++i) arrays.get<0>()[i] = 1;
            for (unsigned i = 0; i < arrays.size<1>(); ++i) arrays.get<1>()[i] = 2;
            for (unsigned i = 0; i < arrays.size<2>(); ++i) arrays.get<2>()[i].bytes[127] = 3;
            for (unsigned i = 0; i < arrays.size<3>(); ++i) arrays.get<3>()[i] = 4;
            __syncthreads();
            long sum = fixed[0];
            for (unsigned i = 0; i < arrays.size<0>(); ++i) sum += arrays.get<0>()[i];
            for (unsigned i = 0; i < arrays.size<1>(); ++i) sum += arrays.get<1>()[i];
            for (unsigned i = 0; i < arrays.size<2>(); ++i) sum += arrays.get<2>()[i].bytes[127];
            for (unsigned i = 0; i < arrays.size<3>(); ++i) sum += arrays.get<3>()[i];
            out[0] = sum;
            out[1] = __cvta_generic_to_shared(arrays.get<2>());
        })"))
                             .kernel("probe");
    using Arrays = SharedArrays<char, double, Tile, char>;
    const auto rest = static_cast<long>(probe.max_shared_bytes()) - 384;
    REQUIRE(rest > 49'152);

    // A small launch on one thread must not take away what a large one on another needs.
    const auto run_with = [&](long last) {
        const Stream stream{gpu};
        auto out = gpu.allocate<long>(2);
        for (int i = 0; i < 20; ++i) {
            probe.launch(LaunchConfig{1, 1}.on(stream), Arrays{3, 5, 2, last}, out);
        }
        const std::vector<long> seen = gpu.download(out);
        return seen[0] == 9 + 3 + 10 + 6 + (4 * last) && seen[1] % 128 == 0;
    };
    auto small = std::async(std::launch::async, run_with, 1);
    CHECK(run_with(rest));
    CHECK(small.get());
    check_error(ErrorCode::bad_launch, {"the device has", "static shared memory takes 1024"},
                [&] { run_with(rest + 1); });
}

TEST_CASE("shared arrays trap if the device's struct is larger than the host's") {
    const Device gpu = require_gpu();
    gpu.load(Source::text(R"(
        #include <gantry/shared_arrays.hpp>
        struct Cell { int value, extra; };
        __global__ void use(gantry::SharedArrays<Cell> cells) { cells.get<0>()[0].value = 1; })"))
        .kernel("use")
        .launch({1, 1}, SharedArrays<Cell>{10});
    check_error(ErrorCode::driver_failed, {"use<<<1, 1, 40>>>"}, [&] { gpu.synchronize(); });
}

TEST_CASE("a cooperative grid of the most blocks that fit synchronises") {
    const Device gpu = require_gpu();
    const Kernel rotate = gpu.load(Source::text(R"(
        #include <cooperative_groups.h>
        __global__ void rotate(int* first, int* second) {
            first[blockIdx.x] = blockIdx.x;
            cooperative_groups::this_grid().sync();
            second[blockIdx.x] = first[(blockIdx.x + 1) % gridDim.x];
        })"))
                              .kernel("rotate");
    for (const std::size_t shared : {0U, 60'000U}) {
        const auto config = [&](std::size_t blocks) {
            return LaunchConfig{blocks, 256}.shared_bytes(shared).cooperative();
        };
        const std::size_t most = rotate.occupancy(config(1)).blocks;
        auto first = gpu.upload(std::vector(most, -1));
        auto second = gpu.allocate<int>(most);
        check_error(ErrorCode::bad_launch, {fmt::format("at most {} fit", most)},
                    [&] { rotate.launch(config(most + 1), unchecked(first), unchecked(second)); });
        rotate.launch(config(most), first, second);
        std::vector<int> expected(most);
        std::iota(expected.begin(), expected.end() - 1, 1);
        CHECK(gpu.download(second) == expected);

        const Graph graph{
            gpu, [&](const Stream& on) { rotate.launch(config(2).on(on), first, second); }};
        graph.update(0, config(most), second, first);
        graph.launch(gpu.default_stream());
        CHECK(gpu.download(first) == expected);
    }
}

TEST_CASE("blocks in a cluster read each other's shared memory") {
    const Device gpu = require_gpu();
    const Module module = gpu.load(Source::text(R"(
        #include <cooperative_groups.h>
        __device__ void pass_round(int* out) {
        #if __CUDA_ARCH__ >= 900
            __shared__ int mine;
            const auto cluster = cooperative_groups::this_cluster();
            mine = blockIdx.x;
            cluster.sync();
            out[blockIdx.x] = *cluster.map_shared_rank(&mine, (cluster.block_rank() + 1) % cluster.num_blocks());
            cluster.sync();
        #endif
        }
        __global__ void any(int* out) { pass_round(out); }
        #if __CUDA_ARCH__ >= 900
        __global__ void __cluster_dims__(2, 1, 1) pairs(int* out) { pass_round(out); }
        #endif)"));
    const Kernel any = module.kernel("any");
    auto out = gpu.allocate<int>(48);
    if (!is_hopper_or_later(gpu)) {
        check_error(ErrorCode::bad_launch, {"sm_90"},
                    [&] { any.launch(cover(1).cluster(2), out); });
        return;
    }
    const auto check_rounds = [&](int size) {
        std::vector<int> expected;
        expected.reserve(48);
        for (int block = 0; block < 48; ++block) {
            expected.push_back((block / size * size) + ((block + 1) % size));
        }
        CHECK(gpu.download(out) == expected);
    };
    for (const int size : {1, 3, 8, 16}) {
        any.launch(LaunchConfig{48, 32}.cluster(size), out);
        check_rounds(size);
    }
    module.kernel("pairs").launch({48, 32}, out);
    check_rounds(2);
    CHECK(module.kernel("pairs").occupancy({2, 1024}).fraction > 0.9);
    check_error(ErrorCode::bad_launch, {"24 blocks", "is 16"},
                [&] { any.launch(LaunchConfig{48, 32}.cluster(24), out); });

    const Graph graph{
        gpu, [&](const Stream& on) { any.launch(LaunchConfig{4, 32}.cluster(4).on(on), out); }};
    graph.update(0, LaunchConfig{48, 64}, out);
    graph.launch(gpu.default_stream());
    check_rounds(4);
}

TEST_CASE("cover gives a kernel the block and cluster that it requires") {
    const Device gpu = require_gpu();
    const std::string ptx = R"(
        .version 7.0
        .target sm_75
        .address_size 64
        .entry k(.param .u64 out) .reqntid 24, 2 {
            .reg .u64 p; .reg .u32 n;
            ld.param.u64 p, [out];
            atom.add.u32 n, [p], 1;
        })";
    const auto threads_of = [&](const Kernel& kernel, const LaunchConfig& config) {
        auto count = gpu.upload(std::vector{0});
        kernel.launch(config, count);
        return gpu.download(count).front();
    };
    const Kernel fixed = gpu.load(Image::from_bytes(std::as_bytes(std::span{ptx}))).kernel("k");
    CHECK(threads_of(fixed, cover(50, 3)) == 72 * 4);
    check_error(ErrorCode::bad_launch, {"requires 24 x 2 x 1"},
                [&] { threads_of(fixed, {1, 48}); });

    if (GANTRY_CUDA_VERSION >= 13'000 && is_hopper_or_later(gpu)) {
        const Kernel sized = gpu.load(Source::text("__global__ void __block_size__((64, 1, 1), (2, "
                                                   "1, 1)) k(int* n) { atomicAdd(n, 1); }"))
                                 .kernel("k");
        CHECK(threads_of(sized, cover(300)) == 384);
        CHECK(threads_of(sized, {3, 64}) == 384);
    }
}

TEST_CASE("a programmatic dependent launch starts early and still sees its input") {
    const Device gpu = require_gpu();
    // The first kernel waits for a sign of the second, which only an overlap can give.
    const Module module = gpu.load(Source::text(R"(
        __global__ void produce(volatile int* state) {
            cudaTriggerProgrammaticLaunchCompletion();
            for (int i = 0; i < 2000 && state[0] == 0; ++i) __nanosleep(100000);
            state[1] = 41 + state[0];
        }
        __global__ void consume(volatile int* state) {
            state[0] = 1;
            cudaGridDependencySynchronize();
            state[2] = state[1];
        })"));
    const Kernel produce = module.kernel("produce");
    const Kernel consume = module.kernel("consume");
    const Stream stream{gpu};
    auto state = gpu.allocate<int>(3);
    const auto queue_both = [&](const Stream& on, const LaunchConfig& second) {
        on.fill(state, 0);
        produce.launch(LaunchConfig{1, 1}.on(on), state);
        consume.launch(second.on(on), state);
    };
    queue_both(stream, {1, 1});
    CHECK(gpu.download(state).back() == 41);
    if (!is_hopper_or_later(gpu)) {
        return;
    }
    const LaunchConfig early = LaunchConfig{1, 1}.programmatic_dependent();
    queue_both(stream, early);
    CHECK(gpu.download(state).back() == 42);

    const Graph graph{gpu, [&](const Stream& on) { queue_both(on, early); }};
    auto other = gpu.upload(std::vector{0, 0, 0});
    graph.update(0, other);
    graph.update(1, other);
    graph.launch(stream);
    CHECK(gpu.download(other).back() == 42);
}

TEST_CASE("a tensor map of memory that the driver has freed is refused") {
    if (const Device gpu = require_gpu(); is_hopper_or_later(gpu)) {
        check_freed_tensors(gpu);
    }
}

TEST_CASE("a tensor map loads a tile of a padded matrix") {
    const Device gpu = require_gpu();
    constexpr std::size_t pitch = 40;
    std::vector<float> matrix(pitch * 20);
    std::iota(matrix.begin(), matrix.end(), 1.0F);
    const auto on_device = gpu.upload(matrix);
    TensorLayout layout{.extents = {37, 20}, .box = {8, 4}, .strides = {pitch}};
    if (!is_hopper_or_later(gpu)) {
        check_error(ErrorCode::bad_request, {"sm_90"}, [&] { TensorMap{gpu, on_device, layout}; });
        return;
    }
    const Kernel load = gpu.load(Source::text(R"(
        #include <cuda.h>
        __global__ void load(const __grid_constant__ CUtensorMap map, int x, int y, float* out) {
            __shared__ alignas(1024) float tile[32];
            __shared__ unsigned long long barrier;
            const unsigned to = __cvta_generic_to_shared(tile), done = __cvta_generic_to_shared(&barrier);
            asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" :: "r"(done) : "memory");
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;" :: "r"(done) : "memory");
            asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                         " [%0], [%1, {%2, %3}], [%4];" :: "r"(to), "l"(&map), "r"(x), "r"(y), "r"(done) : "memory");
            asm volatile("{ .reg .pred p; W: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra W; }"
                         :: "r"(done) : "memory");
            for (int i = 0; i < 32; ++i) out[i] = tile[i];
        })"))
                            .kernel("load");
    const auto tile_of = [&] {
        auto out = gpu.allocate<float>(32);
        load.launch({1, 1}, TensorMap{gpu, on_device, layout}, 32, 3, out);
        return gpu.download(out);
    };
    const auto expected_with = [&](std::size_t step) {
        std::vector<float> tile;
        tile.reserve(32);
        for (std::size_t i = 0; i < 32; ++i) {
            tile.push_back(i % 8 < 5 ? matrix[((3 + (i / 8 * step)) * pitch) + 32 + (i % 8)] : 0);
        }
        return tile;
    };
    CHECK(tile_of() == expected_with(1));
    layout.box = {8, 8};
    layout.steps = {2};
    layout.swizzle_bytes = 32;  // which moves nothing in the first 128 bytes
    layout.l2_promotion_bytes = 256;
    CHECK(tile_of() == expected_with(2));
    layout.fill_with_nan = true;
    CHECK(std::isnan(tile_of().back()));
}

}  // namespace
}  // namespace gantry::test
