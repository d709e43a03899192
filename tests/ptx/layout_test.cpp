#include "tests/support/checks.hpp"
#include "tests/support/files.hpp"
#include "tests/support/layouts.hpp"

#include <gantry/compile.hpp>

#include <fmt/core.h>

namespace gantry::test {
namespace {

Layouts layouts_in(const Image& image) {
    Layouts layouts;
    for (const Signature& kernel : image.kernels()) {
        layouts[kernel.symbol()] = layout_of(kernel);
    }
    return layouts;
}

void check_table(const std::string& arch) {
    const auto expected = expected_layouts(arch);
    REQUIRE(expected.size() == 4);
    const TempFolder folder;
    for (const auto& entry : expected) {
        INFO(entry.first, " for ", arch);
        const Image compiled =
            compile(Source::file(case_file("layout/" + entry.first)), {.arch = arch});
        CHECK(layouts_in(compiled) == entry.second);

        const Image read = Image::read(folder.write("saved", text_of(compiled.cubin())));
        CHECK(layouts_in(read) == entry.second);
        CHECK(read.arch() == arch);
    }
}

TEST_CASE("layouts up to Hopper are the compiler's") {
    for (const char* arch : {"sm_75", "sm_80", "sm_90"}) {
        check_table(arch);
    }
}

TEST_CASE("layouts for Blackwell are the compiler's" *
          doctest::skip(GANTRY_CUDA_VERSION < 12'080)) {
    for (const char* arch : {"sm_100", "sm_120"}) {
        check_table(arch);
    }
}

TEST_CASE("a block ends with its last parameter") {
    const Image image = compile(Source::file(case_file("layout/basic.cu")));
    CHECK(image.kernel("vadd").param_bytes() == 36);
    CHECK(image.kernel("wide_integer").param_bytes() == 33);
    CHECK(image.kernel("no_parameters").param_bytes() == 0);
}

TEST_CASE("the largest block that the compiler allows is read") {
    const Image image = compile(Source::text(
        "struct Big { char bytes[32764]; }; extern \"C\" __global__ void big(Big b) {}"));
    CHECK(layout_of(image.kernel("big")) == "0:32764");
}

TEST_CASE("a cubin for one chip keeps its suffix") {
    const Image image = compile(Source::text("__global__ void k() {}"), {.arch = "sm_90a"});
    CHECK(Image::from_bytes(image.cubin()).arch() == "sm_90a");
}

TEST_CASE("an image lists its own kernels and variables and nothing else") {
    const auto source = Source::text(R"(
        __constant__ int d_salt[8];
        namespace physics { __device__ double field[1000000]; }
        __device__ int seeded = 3;
        __device__ __noinline__ double helper(double x) { return sin(x); }
        __global__ void user(double* out) {
            __shared__ double staged[4096];
            staged[threadIdx.x] = helper(*out) + d_salt[1] + physics::field[2] + seeded;
            __syncthreads();
            printf("%f\n", staged[1]);
        })");
    for (const char* option : {"-lineinfo", "-G", "-rdc=true"}) {
        INFO(std::string{option});
        const Image image = compile(source, {.arch = "sm_90", .options = {option}});
        CHECK(layouts_in(image) == Layouts{{"_Z4userPd", "0:8"}});

        std::string listed;
        for (const Variable& variable : image.variables()) {
            listed +=
                fmt::format("{} {} {}; ", variable.name(), variable.size(),
                            variable.space() == MemorySpace::constant ? "constant" : "global");
        }
        CHECK(listed == "physics::field 8000000 global; d_salt 32 constant; seeded 4 global; ");
    }
}

}  // namespace
}  // namespace gantry::test
