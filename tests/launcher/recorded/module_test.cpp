#include "tests/launcher/recorded/fixture.hpp"
#include "tests/support/layouts.hpp"
#include "tests/support/packing.hpp"
#include "tests/support/toolkit.hpp"

#include <algorithm>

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

TEST_CASE_FIXTURE(Recorded, "PTX with 32-bit addresses is read but not loaded") {
    const Image image =
        image_from(".version 6.0 .target sm_50 .address_size 32 .entry k(.param .u32 p) {}");
    CHECK(layout_of(image.kernel("k")) == "0:4");
    check_error(ErrorCode::bad_input, {"given has `.address_size 32`", "32-bit pointers"},
                [&] { static_cast<void>(Device{}.load(image)); });
    CHECK(recording().loaded.empty());
}

TEST_CASE_FIXTURE(Recorded, "PTX that the driver lays out keeps its types") {
    recording().ptx_kernels["vadd"] = {{0, 8}, {8, 4}, {16, 8}, {24, 8}, {32, 4}};
    const Kernel vadd = Device{}.load(two_kernels(), {.arch = "compute_80"}).kernel("vadd");
    vadd.launch({1, 1}, address(0x1000), 2.0, address(0x2000), address(0x3000), 5UL);
    CHECK(hex_of(last_launch().params) == vadd_block);
}

TEST_CASE_FIXTURE(Recorded, "a library's modules are loaded as their kernels are asked for" *
                                doctest::skip(!has_toolkit_libraries)) {
    const Image curand = Image::read(toolkit_library("libcurand.so"));
    const Module module = Device{}.load(curand);
    CHECK(recording().loaded.empty());
    CHECK(module.native() == nullptr);
    const Signature kernel = curand.for_arch("sm_90").kernels().back();
    for (int twice = 0; twice < 2; ++twice) {
        CHECK(layout_of(module.kernel(kernel.symbol()).signature()) == layout_of(kernel));
    }
    CHECK(recording().loaded == Formats{"cubin"});
}

TEST_CASE_FIXTURE(Recorded, "a late instance is loaded once unless it would copy a variable") {
    const Device gpu;
    const Module module = gpu.load(Source::text(R"(
        struct Sizes { static constexpr int tile = 4; };
        template <class T> __global__ void fill(T* p) { *p = Sizes::tile; })"));
    for (int twice = 0; twice < 2; ++twice) {
        module.kernel("fill<float>").launch({1, 1}, address(0x1000));
    }
    CHECK(last_launch().kernel == "_Z4fillIfEvPT_");
    CHECK(recording().loaded.size() == 2);

    const auto source = Source::text(
        "__device__ int total; template <class T> __global__ void add(T x) { total += x; }");
    check_error(ErrorCode::bad_request,
                {"add<int>", "variable total", "CompileOptions::instantiate"},
                [&] { static_cast<void>(gpu.load(source).kernel("add<int>")); });
    CHECK_NOTHROW(
        gpu.load(source, {.instantiate = {"add<int>"}}).kernel("add<int>").launch({1, 1}, 1));
}

TEST_CASE_FIXTURE(Recorded, "a module is unloaded after its last kernel and before its context") {
    {
        const Kernel idle = Device{}.load(two_kernels()).kernel("idle");
        CHECK(recording().live_handles == 2);
        recording().calls.clear();
    }
    const std::vector<std::string>& calls = recording().calls;
    CHECK(std::ranges::count(calls, "cuModuleUnload") == 1);
    CHECK(calls.back() == "cuDevicePrimaryCtxRelease");
}

}  // namespace
}  // namespace gantry::test
