#include "tests/support/jit.hpp"
#include "tests/support/layouts.hpp"
#include "tests/support/packing.hpp"
#include "tests/support/toolkit.hpp"

#include <fmt/core.h>

#include <cfloat>
#include <climits>
#include <cmath>

namespace gantry::test {
namespace {

/// It must have no warning either.
void check_compiles(const std::string& code, const CompileOptions& options = {}) {
    CHECK(compile(Source::text(code), options).log() == "");
}

std::string includes(std::initializer_list<const char*> headers) {
    std::string code;
    for (const char* header : headers) {
        code += fmt::format("#include <{}>\n", header);
    }
    return code;
}

TEST_CASE("a source with standard headers gives its kernel") {
    const Image image = compile(Source::file(case_file("sources/std_headers.cu")));
    CHECK(layout_of(image.kernel("scale")) == "0:8 8:4 12:4");
    CHECK(image.log() == "");
}

TEST_CASE("each light standard header compiles alone") {
    for (const char* header :
         {"algorithm", "assert.h", "float.h",  "initializer_list", "inttypes.h", "limits.h",
          "math.h",    "new",      "stdarg.h", "stdbool.h",        "stddef.h",   "stdint.h",
          "stdio.h",   "stdlib.h", "string.h", "sys/types.h",      "time.h",     "limits",
          "ratio",     "bit"}) {
        INFO(std::string{header});
        check_compiles(includes({header, header}));
    }
}

TEST_CASE("the limits and constants are the host's") {
    std::string code = includes({"cfloat", "climits", "cmath", "cstddef", "cstdint", "limits"});
    // NOLINTNEXTLINE(*-macro-*): it needs both the name and the value
#define SAME(name)                                                                        \
    code += fmt::format("static_assert(" #name " == {:a} && sizeof(" #name ") == {});\n", \
                        static_cast<double>(name), sizeof(decltype(name)))
    SAME(FLT_MAX);
    SAME(FLT_MIN);
    SAME(FLT_EPSILON);
    SAME(FLT_TRUE_MIN);
    SAME(FLT_MANT_DIG);
    SAME(FLT_MAX_EXP);
    SAME(DBL_MAX);
    SAME(DBL_MIN);
    SAME(DBL_EPSILON);
    SAME(DBL_DIG);
    SAME(DBL_MIN_10_EXP);
    SAME(INT_MAX);
    SAME(INT_MIN);
    SAME(UINT_MAX);
    SAME(LONG_MAX);
    SAME(LLONG_MIN);
    SAME(CHAR_BIT);
    SAME(INT32_MAX);
    SAME(UINT64_MAX);
    SAME(SIZE_MAX);
    SAME(M_E);
    SAME(M_LOG2E);
    SAME(M_LOG10E);
    SAME(M_LN2);
    SAME(M_LN10);
    SAME(M_PI);
    SAME(M_PI_2);
    SAME(M_PI_4);
    SAME(M_1_PI);
    SAME(M_2_PI);
    SAME(M_2_SQRTPI);
    SAME(M_SQRT2);
    SAME(M_SQRT1_2);
#undef SAME
    check_compiles(code + R"(
        struct S { char c; double d; };
        static_assert(offsetof(S, d) == 8 && alignof(std::max_align_t) == 16);
        static_assert(INFINITY > FLT_MAX && sizeof(INFINITY) == 4 && HUGE_VAL > DBL_MAX && NAN != NAN);
        static_assert(std::numeric_limits<std::uint16_t>::max() == 65535 && sizeof(uintptr_t) == 8);)");
}

TEST_CASE("the standard names work with std and with using namespace std") {
    const std::string start =
        includes({"algorithm", "array", "cassert", "cmath", "complex", "concepts", "cstdint",
                  "cstdio", "cstdlib", "cstring", "functional", "limits", "optional", "tuple",
                  "type_traits", "utility"}) +
        R"(
        struct Mine {};
        template <> struct std::numeric_limits<Mine> { static constexpr int digits = 3; };
        )";
    const std::string kernel = R"(
        __global__ void k(float* x, int n, STD complex<float>* z) {
            static_assert(STD is_same_v<decltype(STD sqrt(x[0])), float> && STD is_same_v<decltype(STD sqrt(n)), double>);
            static_assert(STD is_same_v<decltype(STD abs(x[0])), float> && STD is_same_v<decltype(STD abs(n)), int>);
            static_assert(STD is_same_v<decltype(STD fmin(x[0], 1.0)), double> && STD numeric_limits<Mine>::digits == 3);
            static_assert(STD clamp(7, 1, 5) == 5 && STD max({1, 4, 2}) == 4 && STD min<long>(1, 2) == 1);
            STD array<STD int32_t, 2> pair{n, 2};
            auto [first, second] = STD make_tuple(STD get<0>(pair), STD move(x[1]));
            static_assert(STD tuple_size_v<decltype(pair)> == 2);
            STD swap(pair[0], pair[1]);
            STD optional<float> maybe = STD plus<>{}(first, second);
            z[0] = STD exp(z[1]) * STD conj(z[2]) + STD pow(z[3], 2.0f) + STD pow(2.0f, z[3]) + STD polar(1.0f, x[0]);
            x[0] = *maybe + STD abs(z[0]) + STD pow(x[1], 2) + STD pow(2, n) + STD isnan(x[2]) + STD max(x[0], x[1]);
            x[1] = x[2] > 0 ? INFINITY : NAN;
            STD memcpy(x, z, sizeof *x);
            assert(n > 0);
            STD printf("%d", pair[0]);
        })";
    check_compiles(start + kernel, {.defines = {{"STD", "std::"}}});
    check_compiles(start + "using namespace std;\n#define STD\n" + kernel);
    check_compiles(includes({"span", "concepts"}) +
                       "template <std::integral T> __device__ T f(std::span<T> s) { return s[0]; }",
                   {.options = {"-std=c++20"}});
}

TEST_CASE("a project's own copy of a standard header comes first") {
    const TempFolder folder;
    folder.write("stdint.h", "using Value = char[3]; struct Own { Value v; };");
    CHECK(value_size(
              compile(Source::text("#include <stdint.h>\nextern \"C\" __global__ void k(Own) {}"),
                      {.include_dirs = {folder.path()}})) == 3);
}

TEST_CASE("the toolkit's headers compile with no flags after the standard ones" *
          doctest::skip(!has_toolkit_libraries || !has_cub_for_nvrtc)) {
    check_compiles(includes({"cmath", "cstdint", "cfloat", "cstddef", "cuda.h", "cuda_runtime.h",
                             "cuda_fp16.h", "cuda_bf16.h", "cooperative_groups.h", "cub/cub.cuh",
                             "cuda/std/complex", "curand_kernel.h"}) +
                   R"(
        __global__ void k(__half* h, __nv_bfloat16* b, curandState* state) {
            __shared__ cub::BlockReduce<float, 32>::TempStorage storage;
            cooperative_groups::this_thread_block().sync();
            *h = cub::BlockReduce<float, 32>(storage).Sum(curand_uniform(state));
            *b = std::fmin(float(*h), INFINITY) + (state == nullptr ? NAN : 0);
        })");
}

TEST_CASE("the functions of a dependent launch need no header as with nvcc") {
    const Source source = Source::text(R"(
        template <class T> __device__ void wait() { cudaGridDependencySynchronize(); }
        __global__ void k() { wait<int>(); cudaTriggerProgrammaticLaunchCompletion(); })");
    check_says(compile(source, {.arch = "sm_90"}).ptx(),
               {"griddepcontrol.wait", "griddepcontrol.launch_dependents"});
    CHECK(compile(source, {.arch = "sm_80"}).ptx().find("griddepcontrol") == std::string::npos);
}

}  // namespace
}  // namespace gantry::test
