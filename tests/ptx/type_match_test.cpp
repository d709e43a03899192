#include "tests/support/layouts.hpp"
#include "tests/support/packing.hpp"

#include <gantry/device_span.hpp>

#include <cuda_fp16.h>
#include <vector_types.h>

#include <array>
#include <complex>

namespace gantry::test {
namespace {

struct Particle {
    float x, y, z;
};
struct Velocity {
    float x, y, z;
};
struct Grown {
    int a, b;
};
struct Hidden;
template <class T, std::size_t N>
struct Vec {
    std::array<T, N> v;
};

constexpr std::string_view sixteen = "1000000000000000";

Signature kernel_for(const std::string& type) {
    static const Image image = compiled(R"(
        #include <cuda/std/complex>
        #include <cuda_fp16.h>
        namespace sim { struct Particle { float x, y, z; }; }
        struct Grown { int a, b, c; };
        __global__ void use(Grown* g) { g->b = 1; }
        struct Hidden;
        template <class T, int N> struct Vec { T v[N]; };
        using Row = float[4];
        using Complex = cuda::std::complex<float>;
        using Triple = Vec<float, 3>;
        template <class T> __global__ void k(T x) {}
        #define TAKE(T) template __global__ void k(T);
        TAKE(const float*) TAKE(void*) TAKE(unsigned long long*) TAKE(unsigned char*) TAKE(float**)
        TAKE(sim::Particle*) TAKE(Grown*) TAKE(Hidden*) TAKE(Triple*) TAKE(Row*) TAKE(float2*)
        TAKE(__half*) TAKE(float2) TAKE(__half2) TAKE(Complex) TAKE(Triple) TAKE(sim::Particle)
        TAKE(unsigned long long))");
    return image.kernel("k<" + type + ">");
}

template <class Element>
std::string pointing(const std::string& type) {
    return packed(kernel_for(type), address<Element>(16));
}

TEST_CASE("a pointer fits if its element type does") {
    for (const std::string& block :
         {pointing<float>("const float*"), pointing<void>("const float*"),
          pointing<const double>("void*"), pointing<unsigned long>("unsigned long long*"),
          pointing<char>("unsigned char*"), pointing<std::byte>("unsigned char*"),
          pointing<float*>("float**"), pointing<Particle>("sim::Particle*"),
          pointing<Hidden>("Hidden*"), pointing<Vec<float, 3>>("Vec<float, 3>*"),
          pointing<float>("float(*)[4]"), pointing<std::array<float, 4>>("float(*)[4]"),
          pointing<std::complex<float>>("float2*"), pointing<__half>("__half*"),
          packed(kernel_for("const float*"), 16ULL),
          packed(kernel_for("const float*"), DeviceSpan<float>{address(16), 1})}) {
        CHECK(block == sixteen);
    }
    CHECK(packed(kernel_for("Grown*"), nullptr) == std::string(16, '0'));

    check_says(pointing<double>("const float*"),
               {"argument 1 (x) points to a double, but the kernel reads a const float*", "void*"});
    check_says(pointing<int>("const float*"), {"points to an int"});
    check_says(pointing<long>("unsigned long long*"), {"points to a long"});
    check_says(pointing<signed char>("unsigned char*"), {"points to a signed char"});
    check_says(pointing<std::byte>("const float*"), {"points to a std::byte"});
    check_says(pointing<double*>("float**"), {"points to a double*"});
    check_says(pointing<float>("float2*"), {"points to a float, but"});
    check_says(pointing<int2>("float2*"), {"points to an int2"});
    check_says(pointing<short>("__half*"), {"points to a short"});
    check_says(pointing<Velocity>("sim::Particle*"), {"Velocity, but", "sim::Particle*"});
    check_says(pointing<Vec<int, 3>>("Vec<float, 3>*"), {"Vec<int, 3ul>, but"});
    check_says(pointing<Grown>("Grown*"), {"the host's type has 8 bytes, and the kernel's has 12"});
    check_says(packed(kernel_for("const float*"), 16UL), {"is an unsigned long, but"});
    check_says(packed(kernel_for("unsigned long long"), address(16)), {"is a pointer, but"});
}

TEST_CASE("a struct fits by its size and a vector or complex number by its elements too") {
    const std::string one_and_two = "0000803f00000040";
    CHECK(packed(kernel_for("float2"), float2{1, 2}) == one_and_two);
    CHECK(packed(kernel_for("float2"), std::complex{1.0F, 2.0F}) == one_and_two);
    CHECK(packed(kernel_for("Complex"), float2{1, 2}) == one_and_two);
    CHECK(packed(kernel_for("__half2"), __floats2half2_rn(1.5F, 0)) == "003e0000");
    CHECK(packed(kernel_for("sim::Particle"), Velocity{1, 2, 0}) == one_and_two + "00000000");
    CHECK(packed(kernel_for("Triple"), std::array{1.0F, 2.0F, 0.0F}) == one_and_two + "00000000");
    CHECK(packed(kernel_for("Triple"), std::array<std::byte, 12>{}) == std::string(24, '0'));

    check_says(packed(kernel_for("float2"), int2{}),
               {"is an int2 that has an int (x) at byte 0, where the kernel's has a float (x)"});
    check_says(packed(kernel_for("Complex"), std::complex<double>{}), {"of 16 bytes", "8 bytes"});
    check_says(packed(kernel_for("sim::Particle"), std::array<int, 3>{}), {"has an int ([0])"});
    check_says(packed(kernel_for("sim::Particle"), Grown{}), {"Grown of 8 bytes", "12 bytes"});
    check_says(packed(kernel_for("unsigned long long"), Grown{}), {"Grown, but"});
    check_says(packed(kernel_for("float2"), address(16)), {"is a pointer, but"});
}

struct Late;
static_assert(detail::argument_type<Late*>.element->size == 0);
struct Late {
    float x, y;
};

TEST_CASE("a struct that was first only pointed at has its size once it is defined") {
    CHECK(packed_by(ParamPacker{}, '\1', Late{1, 2}) == "010000000000803f00000040");
}

struct Policy {};
struct Options {
    [[no_unique_address]] Policy a;
    [[no_unique_address]] Policy b;
    long count;
    int stride;
};

TEST_CASE("a struct that the two compilers lay out differently is refused") {
    const Image image = compile(Source::file(case_file("sources/empty_member.cu")));
    check_says(packed(image.kernel("read_options"), nullptr, Options{}),
               {"argument 2 (options)", "of 16 bytes", "an Options of 24 bytes"});
}

TEST_CASE("a long double parameter takes a double and refuses the host's long double") {
    const Signature scale =
        compile(Source::file(case_file("sources/long_double.cu"))).kernel("scale");
    check_says(packed(scale, nullptr, 2.0L, 1), {"argument 2 (factor) is a long double", "8-byte"});
    CHECK(packed(scale, nullptr, 2.0, 1) == std::string(30, '0') + "4001000000");
}

constexpr std::string_view c_kernel = R"(
    enum Mode { fast };
    struct Pair { int a, b; };
    extern "C" __global__ void k(float* p, float x, int n, long wide) { *p = x * n * wide; }
    __global__ void named(Mode mode, Pair pair) {})";

TEST_CASE("PTX tells floats from integers but not always pointers from them") {
    const Signature k = image_from(compiled(c_kernel).ptx()).kernel("k");
    CHECK(k.knowledge() == Knowledge::kinds);
    const std::string block = "100000000000000000000040030000000400000000000000";
    CHECK(packed(k, address(16), 2.0, 3L, 4L) == block);
    CHECK(packed(k, 16L, 2, 3U, address(4)) == block);
    check_says(packed(k, address(16), 2.0F, 3.0F), {"is a float", "reads a 32-bit integer"});
    check_says(packed(k, 16.0), {"is a double", "reads a 64-bit integer or pointer"});
    check_says(packed(k, 16), {"is an int of 4 bytes", "reads 8 bytes"});
    check_says(packed(k, address(16), 2.0F, 1L << 32U), {"does not fit"});
}

TEST_CASE("code for Blackwell tells pointers from integers" *
          doctest::skip(GANTRY_CUDA_VERSION < 12'080)) {
    const Image image = compiled(c_kernel, "sm_100");
    for (const Image& read : {image_from(image.ptx()), Image::from_bytes(image.cubin())}) {
        const Signature k = read.kernel("k");
        CHECK(k.knowledge() == Knowledge::kinds);
        CHECK(packed(k, address(16), 2.0F, 3, 4L).size() == 48);
        check_says(packed(k, 16L), {"argument 1 is a long, but the kernel reads a pointer"});
        check_says(packed(k, address(16), 2.0F, 3, address(4)), {"argument 4 is a pointer, but"});
    }
}

TEST_CASE("a mangled name that may be an enum or a struct takes either at its own size") {
    const Signature named = Image::from_bytes(compiled(c_kernel).cubin()).kernel("named");
    CHECK(named.knowledge() == Knowledge::types);
    CHECK(packed(named, 1, Grown{2, 3}) == "010000000200000003000000");
    check_says(packed(named, 1L), {"is a long of 8 bytes", "a Mode of 4 bytes"});
    check_says(packed(named, 1.0F), {"is a float, but the kernel reads a Mode"});
    check_says(packed(named, 1, address(16)), {"is a pointer, but the kernel reads a Pair"});
}

}  // namespace
}  // namespace gantry::test
