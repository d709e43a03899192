#include "tests/launcher/recorded/fixture.hpp"
#include "tests/support/layouts.hpp"

#include <cuda_fp8.h>
#include <vector_types.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include <array>

namespace gantry::test {
namespace {

constexpr auto no_fit = ErrorCode::arguments_refused;

Source with_variables() {
    return Source::text(R"(
        #include <cuda/std/utility>
        struct Range { int first; float step; };
        __constant__ int d_salt[8];
        __constant__ float alpha;
        __constant__ const int folded = 3;
        __constant__ float* table;
        __device__ float* rows[2];
        __device__ Range ranges[3];
        __device__ short grid[2][3];
        __device__ float2 point;
        static __device__ double hidden;
        namespace physics {
        __constant__ float gravity;
        template <class T> __device__ T scale;
        namespace { __device__ long ticks; }
        }
        namespace moon { __constant__ float gravity; }
        __global__ void k(float* out) {
            const double alpha = *out;
            static __device__ unsigned calls;
            *out = alpha + physics::scale<float>++ + physics::scale<int>++ + physics::ticks++ +
                   hidden++ + calls++;
        })",
                        "variables.cu");
}

template <class T>
void check_not_of(const Module& module, std::string_view name, Phrases phrases) {
    check_error(no_fit, phrases, [&] { static_cast<void>(module.symbol<T>(name)); });
}

TEST_CASE_FIXTURE(Recorded, "a variable is written and read whole or in part or on a stream") {
    const Device gpu;
    const Stream stream{gpu};
    const Symbol<int> salt = gpu.load(with_variables()).symbol<int>("d_salt");
    salt.write(std::array{1, 2, 3, 4, 5, 6, 7, 8});
    salt.view(1, 2).write(std::vector{20, 30});
    salt.view(7, 1).write(stream, 80);
    stream.fill(salt.view(4, 2), -1);
    CHECK(salt.read() == std::vector{1, 20, 30, 4, -1, -1, 7, 80});
    CHECK(gpu.download(salt.view(2, 2)) == std::vector{30, 4});
    std::array<int, 2> last{};
    salt.view(6, 2).read(stream, last);
    CHECK(last == std::array{7, 80});

    check_error(no_fit, {"int d_salt[8] has 32 bytes", "values have 8", "take a view"},
                [&] { salt.write(last); });
    check_error(no_fit, {"the view has 12"}, [&] { salt.view(0, 3).read(last); });
    check_error(ErrorCode::bad_request, {"does not fit in 8"},
                [&] { static_cast<void>(salt.view(7, 2)); });
}

TEST_CASE_FIXTURE(Recorded, "a variable is found in a namespace or template or function") {
    const Module module = Device{}.load(with_variables());
    const Phrases no_char{"does not hold a char"};
    for (const std::string name : {"physics::gravity", "physics::scale<float>", "scale< int >",
                                   "ticks", "physics::ticks", "hidden", "_ZN4moon7gravityE"}) {
        CAPTURE(name);
        check_not_of<char>(module, name, no_char);
    }
    CHECK(module.symbol<char>("calls").size() == 4);  // the compiler tells no type for this one
    module.set("physics::gravity", 9.81F);
    module.set("moon::gravity", 1.62F);
    CHECK(module.get<float>("physics::gravity") == 9.81F);
    CHECK(module.get<float>("moon::gravity") == 1.62F);
}

TEST_CASE_FIXTURE(Recorded, "a misspelled or ambiguous variable lists the near ones") {
    const Module module = Device{}.load(with_variables());
    const auto check_missing = [&](const char* name, Phrases phrases) {
        check_error(ErrorCode::not_found, phrases, [&] { module.set(name, 1); });
    };
    check_missing("d_slat",
                  {"variables.cu has no variable named 'd_slat'", "did you mean d_salt?"});
    check_missing("gravity", {"names 2 variables", "moon::gravity", "physics::gravity"});
    check_missing("scale", {"scale<float>", "scale<int>"});
    check_missing("k", {"no variable named 'k'"});
    check_error(ErrorCode::not_found, {"no variables at all"},
                [] { Device{}.load(two_kernels()).set("x", 1); });
}

TEST_CASE_FIXTURE(Recorded, "a variable takes its own type or that of its elements") {
    struct HostRange {
        int first;
        float step;
    };
    const Module module = Device{}.load(with_variables());
    CHECK(module.symbol<short>("grid").size() == 6);
    CHECK(module.symbol<std::array<short, 3>>("grid").size() == 2);
    CHECK(module.symbol<HostRange>("ranges").size() == 3);
    CHECK(module.symbol<float2>("point").size() == 1);
    CHECK(module.symbol<std::byte>("d_salt").size() == 32);

    check_not_of<float>(module, "d_salt", {"variable int d_salt[8]", "does not hold a float"});
    check_not_of<unsigned>(module, "d_salt", {"unsigned"});
    check_not_of<int>(module, "alpha", {"float alpha"});
    check_not_of<int>(module, "ranges", {"Range ranges[3]"});
    check_not_of<int2>(module, "ranges", {"an int (y) at byte 4", "a float (step)"});
    check_not_of<int3>(module, "ranges", {"has 12 bytes, and the kernel's has 8"});
    check_not_of<std::array<short, 4>>(module, "grid", {"no whole number"});
    check_not_of<double*>(module, "table", {"float* table"});
}

TEST_CASE_FIXTURE(Recorded, "a value for a variable is converted as an argument would be") {
    const Module module = Device{}.load(with_variables());
    module.set("alpha", 0.95);
    CHECK(module.get<float>("alpha") == 0.95F);
    module.set("scale<int>", std::size_t{7});
    check_error(no_fit, {"4294967296 does not fit"}, [&] { module.set("scale<int>", 1L << 32U); });
    check_error(no_fit, {"cannot take a double"}, [&] { module.set("scale<int>", 1.5); });
    check_error(no_fit, {"the value has 4"}, [&] { module.set("d_salt", 1); });
    check_error(no_fit, {"values have 28"}, [&] { module.set("d_salt", std::vector<int>(7)); });
    CHECK(module.get<int>("scale<int>") == 7);
    module.set("scale<int>", unchecked(1.0F));
    CHECK(module.get<int>("scale<int>") == 0x3f800000);
    check_error(no_fit, {"values have 4"}, [&] { static_cast<void>(module.get<int>("d_salt")); });
}

TEST_CASE_FIXTURE(Recorded, "a variable refuses what only has its size") {
    enum class Border : int { wrap };
    struct Turned {
        int columns, rows;
    };
    const Module module = Device{}.load(Source::text(R"(
        #include <cuda_fp16.h>
        #include <cuda_fp8.h>
        enum class Filter { linear };
        struct Extent { int rows, columns; };
        __constant__ Filter filter;
        __constant__ Extent extents[2];
        __constant__ __half epsilon;
        __constant__ __nv_fp8_e4m3 weights[4];)"));
    module.set("weights", std::array<__nv_fp8_e4m3, 4>{});
    check_error(no_fit, {"is not the kernel's __nv_fp8_e4m3"},
                [&] { module.set("weights", std::array<__nv_fp8_e5m2, 4>{}); });
    check_error(no_fit, {"Border"}, [&] { module.set("filter", Border::wrap); });
    check_error(no_fit, {"has columns at byte 0"},
                [&] { module.set("extents", std::array<Turned, 2>{}); });
    check_error(no_fit, {"1e-08 does not fit"}, [&] { module.set("epsilon", 1e-8F); });
}

TEST_CASE_FIXTURE(Recorded, "a const variable is read but not written") {
    const Module module = Device{}.load(with_variables());
    CHECK(module.symbol<const int>("folded").size() == 1);
    check_not_of<int>(module, "folded", {"const int folded", "compiled in"});
    check_error(no_fit, {"compiled in"}, [&] { module.set("folded", 4); });
}

TEST_CASE_FIXTURE(Recorded, "a pointer that is written to a variable is checked") {
    const Device gpu;
    const Module module = gpu.load(with_variables());
    auto values = gpu.allocate<float>(4);
    module.set("table", values);
    CHECK(module.get<float*>("table") == values.data());

    float on_host = 0;
    check_error(no_fit, {"float* table", "the value points to", "host memory"},
                [&] { module.set("table", &on_host); });
    check_error(no_fit, {"not aligned"}, [&] { module.set("table", address(0x1001)); });
    check_error(no_fit, {"value 1 points to", "host memory"},
                [&] { module.set("rows", std::array{values.data(), &on_host}); });
    check_error(no_fit, {"host memory"}, [&] { module.symbol<float*>("table").write(&on_host); });
    check_error(no_fit, {"does not hold"}, [&] { module.set("table", gpu.allocate<int>(1)); });
    CHECK(module.get<float*>("table") == values.data());
}

TEST_CASE_FIXTURE(
    Recorded,
    "a variable of a bare cubin is checked by size and one with debug information by type") {
    const auto load_bare = [](std::vector<std::string> options) {
        const Image image =
            compile(with_variables(), {.arch = "sm_90", .options = std::move(options)});
        return Device{}.load(Image::from_bytes(image.cubin()));
    };
    const Module bare = load_bare({});
    CHECK(bare.symbol<float>("d_salt").size() == 8);
    check_not_of<double>(bare, "alpha",
                         {"variable alpha has 4 bytes", "no whole number of double"});
    check_error(no_fit, {"no whole number"}, [&] { bare.set("alpha", 0.95); });
    check_not_of<float>(load_bare({"-G"}), "d_salt", {"int d_salt[8]"});
}

TEST_CASE_FIXTURE(Recorded, "each device has its own copy of a variable and one call sets all") {
    const std::vector<Device> gpus = Device::all();
    const ModuleSet modules{gpus, with_variables()};
    const Symbol<float> first = modules.on(gpus[0]).symbol<float>("alpha");
    const Symbol<float> second = modules.on(gpus[1]).symbol<float>("alpha");
    CHECK(first.data() != second.data());
    modules.set("alpha", 2);
    second.write(3);
    CHECK(first.read() == std::vector{2.0F});
    CHECK(second.read() == std::vector{3.0F});

    check_error(no_fit, {"memory of device 0"},
                [&] { modules.set("table", gpus[0].allocate<float>(1)); });
    CHECK(modules.on(gpus[0]).get<float*>("table") == nullptr);
    check_error(ErrorCode::bad_request, {"variable alpha is on device 0", "stream is on device 1"},
                [&] { first.write(Stream{gpus[1]}, 1); });
}

TEST_CASE("parameters that outgrow the block are pointed to constants or a buffer") {
#ifdef __SANITIZE_ADDRESS__
    const __lsan::ScopedDisabler nvrtc_leaks_on_this_error;
#endif
    check_error(ErrorCode::compile_failed, {"32764", "in a buffer", "__constant__"}, [] {
        static_cast<void>(
            compile(Source::text("struct B { char b[32765]; }; __global__ void k(B) {}"),
                    {.arch = "sm_90"}));
    });
}

TEST_CASE_FIXTURE(Recorded, "a variable is copied after the work of a non-blocking stream") {
    const Device gpu;
    const Module module = gpu.load(Source::text("__device__ int value;"));
    const Symbol<int> value = module.symbol<int>("value");
    const Stream stream{gpu, {.non_blocking = true}};
    recording().slow_streams.insert(stream.native());
    stream.fill(value, 5);
    CHECK(module.get<int>("value") == 5);

    stream.fill(value, 6);
    module.set("value", 7);
    stream.synchronize();
    CHECK(module.get<int>("value") == 7);
}

TEST_CASE_FIXTURE(Recorded, "with no type a variable is still known to be an integer or a float") {
    const Source source = Source::text(R"(
        __constant__ float alpha; __constant__ int count; __device__ long ticks;
        __global__ void k(float* out) { static float total; *out = total += *out; })");
    const Device gpu;
    recording().ptx_kernels["_Z1kPf"] = {{0, 8}};
    const std::string ptx = compile(source, {.arch = "compute_90"}).ptx();
    const Module module = gpu.load(Image::from_bytes(std::as_bytes(std::span{ptx})));
    module.set("alpha", 2);
    CHECK(module.get<float>("alpha") == 2);
    module.set("count", 7L);
    CHECK(module.get<unsigned>("count") == 7);
    check_error(no_fit, {"cannot take a float"}, [&] { module.set("count", 2.0F); });
    check_error(no_fit, {"does not hold a double"}, [&] { module.set("ticks", 2.0); });
    check_not_of<int>(module, "alpha", {"does not hold an int"});

    const Module from_source = gpu.load(source);
    from_source.set("total", 3);
    CHECK(from_source.get<float>("total") == 3);
}

}  // namespace
}  // namespace gantry::test
