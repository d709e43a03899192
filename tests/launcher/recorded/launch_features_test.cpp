#include "tests/launcher/recorded/fixture.hpp"
#include "tests/launcher/tensor_map_cases.hpp"
#include "tests/support/toolkit.hpp"

#include <array>

namespace gantry::test {
namespace {

using Three = std::array<unsigned, 3>;

Module staging_module() {
    return Device{}.load(Source::text(R"(
        #include <gantry/shared_arrays.hpp>
        __global__ void stage(gantry::SharedArrays<char, double, short> arrays, short** out) {
            if (out != nullptr) *out = arrays.get<2>();
        }
        extern "C" __global__ void plain(gantry::SharedArrays<float, int> arrays) {}
        __global__ void twice(gantry::SharedArrays<int> a, gantry::SharedArrays<int> b) {}
        __global__ void idle() {})"));
}

/// A kernel `k` with these directives, as a cubin or as PTX.
Kernel kernel_with(const std::string& directives) {
    const std::string ptx =
        ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() " + directives + " { ret; }";
    recording().ptx_kernels["k"] = {};
    return Device{}.load(Image::from_bytes(std::as_bytes(std::span{ptx}))).kernel("k");
}

void check_bad_launch(const Kernel& kernel, const LaunchConfig& config, Phrases phrases) {
    check_error(ErrorCode::bad_launch, phrases, [&] { kernel.launch(config); });
}

TEST_CASE_FIXTURE(Recorded, "shared arrays give the launch their total with each one aligned") {
    struct SameLayout {
        std::array<char, 3> a;
        std::array<double, 10'000> b;
        std::array<short, 4> c;
    };
    const SharedArrays<char, double, short> arrays{3, 10'000, 4};
    CHECK(arrays.bytes() == sizeof(SameLayout));
    CHECK(arrays.size<1>() == 10'000);

    const Kernel stage = staging_module().kernel("stage");
    stage.launch({1, 1}, arrays, nullptr);
    CHECK(last_launch().shared_bytes == sizeof(SameLayout));
    stage.launch(cover(1).shared_bytes(8), arrays, nullptr);
    CHECK(last_launch().shared_bytes == sizeof(SameLayout));
    stage.launch_values({1, 1}, std::array{Value{arrays}, Value{nullptr}});
    CHECK(last_launch().shared_bytes == sizeof(SameLayout));
    stage.launch(cover(1).shared_bytes(90'000), arrays, nullptr);
    CHECK(last_launch().shared_bytes == 90'000);
}

TEST_CASE_FIXTURE(Recorded, "shared arrays of other types or sizes than can be are refused") {
    const Module module = staging_module();
    const Kernel plain = module.kernel("plain");
    constexpr auto refused = ErrorCode::arguments_refused;
    plain.launch({1, 1}, SharedArrays<float, int>{1, 1});
    check_error(
        refused,
        {"is a gantry::SharedArrays<int, float>", "reads a gantry::SharedArrays<float, int>"},
        [&] { plain.launch({1, 1}, SharedArrays<int, float>{1, 1}); });
    check_error(refused, {"SharedArrays<float, int>"},
                [&] { plain.launch({1, 1}, std::array{1U, 1U}); });
    check_error(refused, {"argument 2 (b) is a second SharedArrays"}, [&] {
        module.kernel("twice").launch({1, 1}, SharedArrays<int>{1}, SharedArrays<int>{1});
    });
    for (const long count : {-1L, 1L << 30U, 1L << 32U}) {
        check_error(ErrorCode::bad_launch, {"at least 4294967295 bytes"},
                    [&] { plain.launch({1, 1}, SharedArrays<float, int>{count, 1}); });
    }
    CHECK(recording().launches.size() == 1);
}

TEST_CASE_FIXTURE(Recorded, "nvcc builds a kernel with shared arrays in C++17 and a host in C++20" *
                                doctest::skip(!has_nvcc)) {
    const TempFolder folder;
    const std::string headers = "-I" + project_file("include").string();
    const auto kernel = folder.write("k.cu", R"(
        #include <gantry/shared_arrays.hpp>
        __global__ void k(gantry::SharedArrays<int, float> a, float** out) { *out = a.get<1>(); })");
    Device{}
        .load(Image::read(
            nvcc(folder, "k.cubin", kernel, {headers, "-std=c++17", "-cubin", "-arch=sm_90"})))
        .kernel("k")
        .launch({1, 1}, SharedArrays<int, float>{2, 3}, nullptr);
    CHECK(last_launch().shared_bytes == 20);

    const auto host = folder.write("host.cu", R"(
        #include "k.cu"
        #include <gantry/gantry.hpp>
        void use(const gantry::Module& module) {
            module.symbol<int>("n").write(1);
            module.kernel("k").launch({1, 1}, gantry::SharedArrays<int, float>{2, 3}, nullptr);
        })");
    CHECK(
        Image::read(nvcc(folder, "host.o", host, {headers, "-std=c++20", "-c"})).kernels().size() ==
        1);
}

TEST_CASE_FIXTURE(Recorded, "a kernel may use all the shared memory that its static leaves") {
    recording().static_shared_bytes = 30'000;
    const Module module = staging_module();
    const Kernel idle = module.kernel("idle");
    CHECK(idle.max_shared_bytes() == 70'000);
    idle.launch(cover(1).shared_bytes(70'000));
    module.kernel("idle").launch(cover(1).shared_bytes(1));
    idle.launch(cover(1).shared_bytes(70'000));
    CHECK(recording().launches.size() == 3);
    check_bad_launch(
        idle, cover(1).shared_bytes(70'001),
        {"70001", "limit is 70000", "device has 100000", "static shared memory takes 30000"});
}

TEST_CASE_FIXTURE(Recorded, "a kernel that may not opt in keeps the limit that it has") {
    recording().failures["cuFuncSetAttribute"] = CUDA_ERROR_INVALID_VALUE;
    CHECK(kernel_with("").max_shared_bytes() == 49'152);
}

TEST_CASE_FIXTURE(Recorded, "a launch carries the attributes that it was given") {
    const Kernel idle = kernel_with("");
    idle.launch(LaunchConfig{{4, 2}, 32}.cooperative().cluster({2, 2}).programmatic_dependent());
    CHECK(last_launch().is_cooperative);
    CHECK(last_launch().is_dependent);
    CHECK(last_launch().cluster == Three{2, 2, 1});
    idle.launch({1, 1});
    CHECK_FALSE(last_launch().is_cooperative);
    CHECK_FALSE(last_launch().is_dependent);
    CHECK(last_launch().cluster == Three{});
}

TEST_CASE_FIXTURE(Recorded, "a stream or shared memory that is given last keeps all before it") {
    const Kernel idle = kernel_with("");
    const Stream stream{Device{}};
    const LaunchConfig shape = LaunchConfig{{4, 6, 3}, {8, 2, 5}}.cluster({2, 1, 3});
    for (const bool is_cooperative : {false, true}) {
        const LaunchConfig base =
            is_cooperative ? shape.cooperative() : shape.programmatic_dependent();
        for (const LaunchConfig& config :
             {base.shared_bytes(48).on(stream), base.on(stream).shared_bytes(48)}) {
            idle.launch(config);
            CHECK(last_launch().grid == Three{4, 6, 3});
            CHECK(last_launch().block == Three{8, 2, 5});
            CHECK(last_launch().cluster == Three{2, 1, 3});
            CHECK(last_launch().shared_bytes == 48);
            CHECK(last_launch().stream == stream.native());
            CHECK(last_launch().is_cooperative == is_cooperative);
            CHECK(last_launch().is_dependent != is_cooperative);
        }
    }
}

TEST_CASE_FIXTURE(Recorded,
                  "a cooperative grid that is too large is refused with the most that fits") {
    const Kernel idle = kernel_with("");
    const Occupancy fit = idle.occupancy({1, 600});
    CHECK(fit.blocks_per_multiprocessor == 3);
    CHECK(fit.blocks == 30);
    CHECK(fit.fraction == 3 * 608 / 2048.0);
    CHECK(idle.occupancy(cover(1'000'000)).block_threads == 768);
    idle.launch(LaunchConfig{30, 600}.cooperative());
    check_bad_launch(idle, LaunchConfig{31, 600}.cooperative(),
                     {"has 31 blocks", "at most 30 fit"});
}

TEST_CASE_FIXTURE(Recorded, "a grid is made of whole clusters") {
    const Kernel idle = kernel_with("");
    idle.launch(cover(768 * 5).cluster(4));
    CHECK(last_launch().grid == Three{8, 1, 1});
    CHECK(idle.occupancy(LaunchConfig{4, 32}.cluster(4)).blocks == 12);
    check_bad_launch(idle, LaunchConfig{5, 32}.cluster(4),
                     {"5 x 1 x 1 is no whole number of clusters of 4 x 1 x 1"});
    check_bad_launch(idle, LaunchConfig{32, 32}.cluster(32), {"32 blocks", "is 16"});
    check_bad_launch(idle, cover(1).cluster(0), {"cluster is 0 x 1 x 1"});
    check_bad_launch(idle, cover(1).cluster(1L << 40U), {"cluster is 1099511627776"});
    check_bad_launch(idle, cover(SIZE_MAX).cluster(3), {"limit in x"});

    recording().capability_major[1] = 8;
    check_bad_launch(Device{1}.load(two_kernels()).kernel("idle"), cover(1).cluster(2),
                     {"sm_90 or later"});
}

TEST_CASE_FIXTURE(Recorded, "a kernel's required block is chosen by cover and checked otherwise") {
    const Kernel fixed = kernel_with(".reqntid 24, 4");
    fixed.launch(cover(100, 9));
    CHECK(last_launch().grid == Three{5, 3, 1});
    CHECK(last_launch().block == Three{24, 4, 1});
    fixed.launch({2, 1});
    CHECK(last_launch().block == Three{24, 4, 1});
    check_bad_launch(fixed, {1, 96}, {"block is 96 x 1 x 1", "requires 24 x 4 x 1"});
}

TEST_CASE_FIXTURE(Recorded, "a kernel's required cluster is honoured") {
    const Module module = Device{}.load(Source::text(R"(
        __global__ void __cluster_dims__(2, 1, 1) pairs() {})"));
    const Kernel pairs = module.kernel("pairs");
    pairs.launch(cover(768 * 3));
    CHECK(last_launch().grid == Three{4, 1, 1});
    check_bad_launch(pairs, {3, 32}, {"clusters of 2 x 1 x 1"});
    check_bad_launch(pairs, LaunchConfig{4, 32}.cluster(4), {"requires 2 x 1 x 1"});
    check_bad_launch(kernel_with(".explicitcluster"), {4, 32}, {"requires clusters"});

    const Kernel counted = kernel_with(".blocksareclusters .reqntid 64 .reqnctapercluster 2");
    counted.launch(cover(300));
    CHECK(last_launch().grid == Three{3, 1, 1});
    counted.launch({5, 64});
    CHECK(last_launch().grid == Three{5, 1, 1});
}

TEST_CASE_FIXTURE(Recorded, "a tensor map gives the driver its strides in bytes") {
    const Device gpu;
    const auto values = gpu.allocate<double>(6000);
    static_cast<void>(TensorMap{gpu, values, {.extents = {10, 20, 30}, .box = {2, 3, 4}}});
    CHECK(recording().tensor_map == std::vector<std::uint64_t>{CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 10,
                                                               20, 30, 80, 1600, 2, 3, 4});
    static_cast<void>(TensorMap{
        gpu, gpu.allocate<int>(107), {.extents = {7, 2}, .box = {4, 1}, .strides = {100}}});
    CHECK(recording().tensor_map ==
          std::vector<std::uint64_t>{CU_TENSOR_MAP_DATA_TYPE_INT32, 7, 2, 400, 4, 1});
}

TEST_CASE_FIXTURE(Recorded, "a tensor map of freed memory is refused") {
    check_freed_tensors(Device{});
}

TEST_CASE_FIXTURE(Recorded, "a tensor map that the hardware cannot take is explained") {
    const Device gpu;
    const auto values = gpu.allocate<float>(10'000);
    const auto check_of = [&](const auto& memory, const TensorLayout& layout, Phrases phrases) {
        check_error(ErrorCode::bad_request, phrases,
                    [&] { static_cast<void>(TensorMap{gpu, memory, layout}); });
    };
    const auto check = [&](const TensorLayout& layout, Phrases phrases) {
        check_of(values, layout, phrases);
    };
    check({{30, 10}, {4, 4}},
          {"dimension 1 has a stride of 30 elements (120 bytes)", "pad it to 32"});
    check({{100, 100}, {4, 4}, {400}}, {"39700 elements, and the memory has 10000", "not bytes"});
    check({{100, 100}, {4, 4}, {100, 100}}, {"strides has 2 numbers, and needs 1"});
    check({{100, 2}, {4, 1}, {1UL << 38U}}, {"strides[0] is 274877906944"});
    check({{1UL << 32U, 1UL << 32U, 2}, {4, 1, 1}}, {"dimension 2 has a stride of 2^40"});
    check({{100, 0}, {4, 4}}, {"extents[1] is 0"});
    check({{100, 100}, {4}}, {"box has 1 number, and needs 2"});
    check({{100, 100}, {4, 257}}, {"box[1] is 257"});
    check({{100, 100}, {6, 4}}, {"6 elements (24 bytes)", "multiple of 16"});
    check({{100, 100}, {256, 256}}, {"262144 bytes", "100000"});
    check({{100, 100}, {4, 4}, {}, {9}}, {"steps[0] is 9"});
    check({.extents = {100}, .box = {16}, .swizzle_bytes = 32}, {"64 bytes", "swizzle's 32"});
    check({.extents = {100}, .box = {4}, .swizzle_bytes = 16}, {"0, 32, 64 or 128"});
    check({.extents = {100}, .box = {4}, .l2_promotion_bytes = 100}, {"0, 64, 128 or 256"});
    check({}, {"0 extents"});
    check({{4, 1, 1, 1, 1, 1}, {4, 1, 1, 1, 1, 1}}, {"6 extents"});
    check_of(values.view(1, 100), {{100}, {4}}, {"4 bytes past a multiple of 16"});
    check_of(gpu.allocate<int>(4), {.extents = {4}, .box = {4}, .fill_with_nan = true},
             {"floating-point"});
    check_of(gpu.allocate<std::array<int, 3>>(4), {{4}, {4}}, {"12 bytes"});
    check_of(Device{1}.allocate<int>(4), {{4}, {4}}, {"memory of device 1"});
    CHECK(recording().tensor_map.empty());
}

}  // namespace
}  // namespace gantry::test
