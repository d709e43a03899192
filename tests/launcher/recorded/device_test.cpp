#include "tests/launcher/recorded/fixture.hpp"

#include <set>
#include <utility>

namespace gantry::test {
namespace {

TEST_CASE_FIXTURE(Recorded, "a device that does not exist is refused with the count") {
    CHECK(Device::count() == 2);
    CHECK(Device{1}.name() == "Recorder");
    CHECK(Device{1}.arch() == "sm_90");
    check_error(ErrorCode::no_device, {"no device 2", "2 GPUs"}, [] { Device{2}; });
    check_error(ErrorCode::no_device, {"no device -1"}, [] { Device{-1}; });
}

TEST_CASE_FIXTURE(Recorded, "a driver with no GPU says what to check") {
    recording().failures["cuInit"] = CUDA_ERROR_NO_DEVICE;
    CHECK(Device::count() == 0);
    recording().failures["cuInit"] = CUDA_ERROR_NO_DEVICE;
    check_error(ErrorCode::no_device, {"cuInit failed: CUDA_ERROR_NO_DEVICE", "nvidia-smi"},
                [] { Device{}; });
}

TEST_CASE_FIXTURE(Recorded, "unfinished work is an answer and not an error") {
    const Device gpu;
    const Stream stream{gpu};
    const Event event{gpu};
    recording().failures = {{"cuStreamQuery", CUDA_ERROR_NOT_READY},
                            {"cuEventQuery", CUDA_ERROR_NOT_READY}};
    CHECK_FALSE(stream.done());
    CHECK_FALSE(event.done());
    CHECK(stream.done());
    CHECK(event.done());
}

TEST_CASE_FIXTURE(Recorded, "a handle still works after it was moved from") {
    Stream stream{Device{}};
    const Stream other = std::move(stream);  // NOLINT(*-move-const-arg)
    // NOLINTNEXTLINE(bugprone-use-after-move)
    CHECK(stream.native() == other.native());
}

void use_everything(const Image& ptx) {
    const Device gpu;
    const Stream stream{gpu};
    const Event event{gpu};
    const auto values = gpu.upload(std::vector{1.0F});
    const Kernel vadd = gpu.load(ptx).kernel("vadd");
    vadd.launch(cover(1).on(stream), values.data(), 1.0F, values, values, 1);
    event.record(stream);
    stream.wait(event);
    static_cast<void>(event.milliseconds_since(event));
    static_cast<void>(stream.done() && event.done());
    static_cast<void>(gpu.download(values));
    stream.synchronize();
    gpu.synchronize();
}

TEST_CASE_FIXTURE(Recorded, "each driver call that fails is reported by name and leaks nothing") {
    const Image ptx = compile(two_kernels(), {.arch = "compute_90"});
    recording().ptx_kernels["vadd"] = {{0, 8}, {8, 4}, {16, 8}, {24, 8}, {32, 4}};
    use_everything(ptx);

    std::set<std::string> calls{recording().calls.begin(), recording().calls.end()};
    // These happen in destructors.
    for (const char* name : {"cuCtxPopCurrent", "cuDevicePrimaryCtxRelease", "cuEventDestroy",
                             "cuMemFree", "cuModuleUnload", "cuStreamDestroy"}) {
        CHECK(calls.erase(name) == 1);
    }
    CHECK(calls.size() >= 29);
    for (const std::string& name : calls) {
        recording().failures[name] = CUDA_ERROR_UNKNOWN;
        check_error(name == "cuInit" ? ErrorCode::no_device : ErrorCode::driver_failed,
                    {name + " failed", "CUDA_ERROR_INJECTED"}, [&] { use_everything(ptx); });
        CHECK(recording().live_handles == 0);
        CHECK(recording().allocated_bytes == 0);
        CHECK(context_stack().empty());
    }
}

TEST_CASE_FIXTURE(Recorded, "a call that fails in a destructor throws nothing") {
    recording().failures["cuDevicePrimaryCtxRelease"] = CUDA_ERROR_DEINITIALIZED;
    CHECK_NOTHROW(Device{});
    CHECK(recording().failures.empty());
    CHECK(std::exchange(recording().live_handles, 0) == 1);
}

}  // namespace
}  // namespace gantry::test
