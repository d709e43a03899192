#include "tests/support/driver.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/log.hpp"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <optional>

namespace gantry::test {
namespace {

constexpr std::size_t count = 10'000;

Kernel squaring(const Device& gpu) {
    return gpu
        .load(Source::text(R"(__global__ void square(float* x, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) x[i] *= x[i];
    })"))
        .kernel("square");
}

/// Memory from the runtime, which the test frees or resets away.
DeviceSpan<float> runtime_floats(float value) {
    void* memory = nullptr;
    REQUIRE(cudaMalloc(&memory, count * sizeof(float)) == cudaSuccess);
    const std::vector values(count, value);
    REQUIRE(cudaMemcpy(memory, values.data(), count * sizeof(float), cudaMemcpyHostToDevice) ==
            cudaSuccess);
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    return DeviceSpan{static_cast<float*>(memory), count};
}

TEST_CASE("Gantry and cuBLAS take turns on the runtime's stream and memory") {
    require_gpu();
    const DeviceSpan<float> x = runtime_floats(3);
    cudaStream_t created{};
    REQUIRE(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking) == cudaSuccess);
    cublasHandle_t blas{};
    REQUIRE(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS);
    CUcontext hosts = current_on_thread();

    // NOLINTNEXTLINE(*-cstyle-cast)
    for (cudaStream_t handle : {created, cudaStreamPerThread, cudaStreamLegacy, cudaStream_t{}}) {
        const Device gpu = Device::adopt(hosts);
        const Stream stream = Stream::adopt(gpu, handle);
        REQUIRE(cublasSetStream(blas, handle) == CUBLAS_STATUS_SUCCESS);
        auto y = stream.allocate<float>(count);
        stream.fill(x, 3);
        stream.fill(y, 1);
        const Kernel square = squaring(gpu);
        square.launch(cover(count).on(stream), x.data(), count);
        const float two = 2;
        CHECK(cublasSaxpy(blas, count, &two, x.data(), 1, y.data(), 1) == CUBLAS_STATUS_SUCCESS);
        square.launch(cover(count).on(stream), y, count);
        CHECK(kernels::sum(stream, y) == count * 19 * 19);

        const Graph graph{gpu, [&](const Stream& on) {
                              cublasSetStream(blas, on.native());
                              cublasSscal(blas, count, &two, x.data(), 1);
                              square.launch(cover(count).on(on), x, count);
                          }};
        graph.launch(stream);
        CHECK(kernels::sum(stream, x) == count * 18 * 18);
    }
    CHECK(current_on_thread() == hosts);
    CHECK(cublasDestroy(blas) == CUBLAS_STATUS_SUCCESS);
    CHECK(cudaStreamDestroy(created) == cudaSuccess);
    CHECK(cudaFree(x.data()) == cudaSuccess);
    CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE(
    "a replay is refused once the runtime has freed its memory and given the address out again") {
    const Device gpu = require_gpu();
    const DeviceSpan<float> x = runtime_floats(3);
    const Graph graph{
        gpu, [&](const Stream& on) { squaring(gpu).launch(cover(count).on(on), x, count); }};
    graph.launch(gpu.default_stream());
    REQUIRE(cudaFree(x.data()) == cudaSuccess);
    const DeviceSpan<float> later = runtime_floats(5);
    check_error(ErrorCode::arguments_refused, {"argument 1 of kernel square", "freed"},
                [&] { graph.launch(gpu.default_stream()); });
    CHECK(gpu.download(later).front() == 5);
}

TEST_CASE("launches and sums and frees inside the host's own capture leave it whole") {
    const Device gpu = require_gpu();
    const Stream stream{gpu, {.non_blocking = true}};
    const CapturedLog log;
    auto x = gpu.upload(std::vector(count, 2.0F));
    auto total = gpu.upload(std::vector{0.0F});
    auto doomed = gpu.allocate<int>(1);
    auto doomed_in_order = stream.allocate<int>(1);

    REQUIRE(cudaStreamBeginCapture(stream.native(), cudaStreamCaptureModeGlobal) == cudaSuccess);
    const Kernel square = squaring(gpu);
    const Stream adopted = Stream::adopt(Device::adopt(current_on_thread()), stream.native());
    square.launch(cover(count).on(adopted), x, count);
    CHECK(gpu.download(gpu.upload(std::vector{5})).front() == 5);
    doomed = {};
    doomed_in_order = {};
    static_cast<void>(gpu.allocate_pinned<int>(1));
    {
        auto copy = stream.allocate<float>(count);
        stream.copy(x, copy);
        kernels::sum(stream, copy, total);
    }
    cudaGraph_t graph{};
    REQUIRE(cudaStreamEndCapture(stream.native(), &graph) == cudaSuccess);
    CHECK(kernels::sum(stream, x) == 2 * count);

    cudaGraphExec_t replay{};
    REQUIRE(cudaGraphInstantiate(&replay, graph, 0) == cudaSuccess);
    for (const float each : {4.0F, 16.0F}) {
        REQUIRE(cudaGraphLaunch(replay, stream.native()) == cudaSuccess);
        stream.synchronize();
        CHECK(gpu.download(total).front() == each * count);
    }
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
    static_cast<void>(stream.allocate<int>(1));
    CHECK(log.count("while cleaning up") == 0);
}

TEST_CASE(
    "after the host resets the device old handles are errors and free nothing of the host's") {
    struct Handles {
        Device gpu{require_gpu()};
        Stream stream{gpu};
        Kernel square{squaring(gpu)};
        Buffer<float> x{gpu.allocate<float>(count)};
        Buffer<float> ordered{stream.allocate<float>(count)};
        PinnedBuffer<float> pinned{gpu.allocate_pinned<float>(1)};
        Graph graph{gpu, [this](const Stream& on) { square.launch(cover(1).on(on), x, 1); }};
    };
    const CapturedLog log;
    std::optional<Handles> old{std::in_place};
    const auto check_all_lost = [&] {
        const Phrases reset{"has reset the device"};
        check_error(ErrorCode::driver_failed, reset,
                    [&] { old->square.launch(cover(count), old->x, count); });
        check_error(ErrorCode::driver_failed, reset,
                    [&] { old->square.launch(cover(count).on(old->stream), old->x, count); });
        check_error(ErrorCode::driver_failed, reset, [&] { old->graph.launch(old->stream); });
        check_error(ErrorCode::driver_failed, reset,
                    [&] { static_cast<void>(old->gpu.download(old->x)); });
    };
    REQUIRE(cudaSetDevice(0) == cudaSuccess);
    REQUIRE(cudaDeviceReset() == cudaSuccess);
    check_all_lost();

    // The driver gives the old addresses out again, and could do the same with handles.
    const DeviceSpan<float> hosts = runtime_floats(3);
    const std::vector<Handles> fresh(50);
    check_all_lost();
    check_error(ErrorCode::arguments_refused, {"reset"},
                [&] { fresh[0].square.launch(cover(1), old->x, 1); });
    old.reset();
    fresh[0].square.launch(cover(count), hosts, count);
    CHECK(fresh[0].gpu.download(hosts) == std::vector(count, 9.0F));
    CHECK(log.count("while cleaning up") == 0);
}

}  // namespace
}  // namespace gantry::test
