#include "tests/support/checks.hpp"
#include "tests/support/files.hpp"

#include <gantry/compile.hpp>

namespace gantry::test {
namespace {

void check_not_found(const Image& image, const char* name, Phrases phrases) {
    check_error(ErrorCode::not_found, phrases, [&] { static_cast<void>(image.kernel(name)); });
}

TEST_CASE("a kernel is found by its symbol or its name or its declaration") {
    const Image image = compile(Source::file(case_file("layout/names.cu")));
    for (const char* name : {"_ZN8geometry5scaleIfEEvPT_S1_m", "geometry::scale<float>",
                             "geometry::scale< float >", "scale<float>"}) {
        CHECK(image.kernel(name).symbol() == "_ZN8geometry5scaleIfEEvPT_S1_m");
        CHECK(image.kernel(name).name() == "geometry::scale<float>");
    }
    CHECK(image.kernel("fill(int *, int)").symbol() == "_Z4fillPii");
}

TEST_CASE("a plain name finds the only kernel that has it") {
    const Image image = compile(Source::text(R"(
        __global__ void outer(int*) {}
        namespace deep { __global__ void inner(int*) {} __global__ void outer(char) {} }
        namespace { __global__ void hidden(short) {} }
        extern "C" __global__ void f() {})"));
    CHECK(image.kernel("outer").symbol() == "_Z5outerPi");
    CHECK(image.kernel("inner").name() == "deep::inner");
    CHECK(image.kernel("hidden").param_bytes() == 2);
    CHECK(image.kernel("f").name() == "f");
}

TEST_CASE("a name may leave out what the source does not write") {
    const Image image = Image::from_bytes(compile(Source::text(R"(
        static __global__ void own(int) {}
        namespace outer { namespace { __global__ void hidden(const char*) {} } }
        template <class T, unsigned long N> __global__ void tile(T) {}
        template __global__ void tile<const int*, 16>(const int*);)"),
                                                  {.options = {"-rdc=true"}})
                                              .cubin());
    CHECK(image.kernel("own").name() == "own");
    for (const char* name : {"hidden", "outer::hidden", "outer::hidden(const char*)",
                             "outer::(anonymous namespace)::hidden(char const*)"}) {
        CHECK(image.kernel(name).name() == "outer::(anonymous namespace)::hidden");
    }
    for (const char* name : {"tile<const int*, 16>", "tile<int const*, 16ul>"}) {
        CHECK(image.kernel(name).name() == "tile<int const*, 16ul>");
    }
}

TEST_CASE("an ambiguous name lists the candidates") {
    const Image image = compile(Source::file(case_file("layout/names.cu")));
    check_not_found(image, "fill", {"2 kernels", "fill(int*, int)", "fill(double*, double, int)"});
    check_not_found(image, "geometry::scale", {"scale<float>", "scale<double>"});
    check_not_found(image, "scale<int>", {"did you mean", "scale<float>", "scale<double>"});
}

TEST_CASE("an unknown name lists the near ones") {
    const Image image = compile(Source::file(case_file("layout/basic.cu")));
    check_not_found(image, "vad", {"basic.cu", "'vad'", "did you mean vadd or vadd_reordered?"});
    check_not_found(image, "BY_VALEU", {"did you mean by_value?"});
    check_not_found(image, "transpose", {"it has by_value, no_parameters"});
    check_not_found(compile(Source::text("template <class T> __global__ void k(T) {}")), "k",
                    {"no kernels at all", "instantiated"});
}

}  // namespace
}  // namespace gantry::test
