#include "tests/launcher/recorded/fixture.hpp"
#include "tests/support/layouts.hpp"

namespace gantry::test {
namespace {

using Formats = std::vector<std::string>;

TEST_CASE_FIXTURE(Recorded, "a source is compiled for the device and loaded as a cubin") {
    const Module module = Device{}.load(Source::text(R"(
        static_assert(__CUDA_ARCH__ == 900);
        __global__ void k(int) {})"));
    CHECK(recording().loaded == Formats{"cubin"});
    CHECK(module.kernel("k").signature().symbol() == "_Z1ki");
    check_error(ErrorCode::not_found, {"did you mean k(int)?"},
                [&] { static_cast<void>(module.kernel("kk")); });
}

TEST_CASE_FIXTURE(Recorded,
                  "PTX is loaded when the cubin does not fit and the driver gives offsets") {
    recording().ptx_kernels["vadd"] = {{16, 8}, {48, 4}};
    const Image older = compile(two_kernels(), {.arch = "sm_80"});
    const Kernel vadd = Device{}.load(older).kernel("vadd");
    CHECK(recording().loaded == Formats{"ptx"});
    CHECK(layout_of(vadd.signature()) == "16:8 48:4");
}

TEST_CASE_FIXTURE(Recorded,
                  "code that cannot run on the device is refused with both architectures") {
    const Device gpu;
    const Image cubin =
        Image::from_bytes(compile(two_kernels(), {.arch = "sm_80"}).cubin(), "old.cubin");
    check_error(ErrorCode::bad_input, {"old.cubin has code for sm_80", "compile it for sm_90"},
                [&] { static_cast<void>(gpu.load(cubin)); });

    const std::string_view newer = ".version 8.7\n.target sm_100\n";
    check_error(ErrorCode::bad_input, {"compute_100", "sm_90"}, [&] {
        static_cast<void>(gpu.load(Image::from_bytes(std::as_bytes(std::span{newer}))));
    });
    CHECK(recording().loaded.empty());
}

TEST_CASE_FIXTURE(Recorded, "a module is unloaded after its last kernel and before its context") {
    {
        const Kernel idle = Device{}.load(two_kernels()).kernel("idle");
        CHECK(recording().live_handles == 2);
        recording().calls.clear();
    }
    CHECK(recording().calls == std::vector<std::string>{"cuCtxGetCurrent", "cuCtxPushCurrent",
                                                        "cuModuleUnload", "cuCtxPopCurrent",
                                                        "cuDevicePrimaryCtxRelease"});
}

}  // namespace
}  // namespace gantry::test
