#include "tests/support/checks.hpp"
#include "tests/support/files.hpp"
#include "tests/support/layouts.hpp"
#include "tests/support/log.hpp"

#include <gantry/compile.hpp>

namespace gantry::test {
namespace {

Source divide() {
    return Source::text(R"(extern "C" __global__ void divide(float* x, float y) { *x /= y; })");
}

void check_refused(const CompileOptions& options, Phrases phrases) {
    check_error(ErrorCode::bad_request, phrases,
                [&] { static_cast<void>(compile(divide(), options)); });
}

TEST_CASE("a compile gives PTX and a cubin for the architecture") {
    const Image image = compile(divide(), {.arch = "sm_86"});
    CHECK(image.arch() == "sm_86");
    check_says(image.ptx(), {".target sm_86", ".entry divide"});
    CHECK(image.ptx().find('\0') == std::string::npos);
    CHECK(text_of(image.cubin()).starts_with("\177ELF"));
    CHECK(image.log().empty());
    CHECK(compile(divide()).arch() == "sm_75");
}

TEST_CASE("a virtual architecture gives PTX and layouts but no cubin") {
    const Image image = compile(divide(), {.arch = "compute_80"});
    CHECK(image.arch() == "compute_80");
    CHECK(image.cubin().empty());
    check_says(image.ptx(), {".target sm_80"});
    CHECK(layout_of(image.kernel("divide")) == "0:8 8:4");
}

TEST_CASE("fast math and other options reach the compiler") {
    check_says(compile(divide()).ptx(), {"div.rn.f32"});
    check_says(compile(divide(), {.fast_math = true}).ptx(), {"div.approx.ftz.f32"});
    check_says(compile(divide(), {.options = {"-lineinfo"}}).ptx(), {".loc"});
}

TEST_CASE("defines reach the compiler whole") {
    const auto source = Source::text(R"(
        static_assert(FLAG == 1 && SQUARE(3) == 9 && sizeof(TEXT) == 14);
        #ifdef SMUGGLED
        #error
        #endif
        extern "C" __global__ void k(TYPE value) {})");
    const Image image = compile(source, {.defines = {{"FLAG"},
                                                     {"SQUARE(x)", "((x) * (x))"},
                                                     {"TEXT", "\"a, -DSMUGGLED\""},
                                                     {"TYPE", "unsigned short"}}});
    CHECK(layout_of(image.kernel("k")) == "0:2");
}

TEST_CASE("a define may have a name that NVRTC's own header uses") {
    const Image image = compile(
        Source::text("extern \"C\" __global__ void k(T a, value b) { static_assert(x == 3); }"),
        {.defines = {{"T", "double"}, {"value", "char"}, {"x", "3"}}});
    CHECK(layout_of(image.kernel("k")) == "0:8 8:1");
}

TEST_CASE("NDEBUG turns assert off") {
    const auto source = Source::text("__global__ void k(int n) { assert(n > 0); }");
    check_says(compile(source).ptx(), {"__assertfail"});
    CHECK(compile(source, {.defines = {{"NDEBUG"}}}).ptx().find("__assertfail") ==
          std::string::npos);
}

TEST_CASE("a define that would spill into the source is refused") {
    check_refused({.defines = {{"A", "1\n#define B"}}}, {"macro A", "one line"});
    check_refused({.defines = {{"A", std::string{"1\0002", 3}}}}, {"macro A", "NUL"});
    check_refused({.defines = {{"A", "1\\"}}}, {"macro A", "backslash"});
    check_error(ErrorCode::compile_failed, {"comment"}, [] {
        static_cast<void>(compile(divide(), {.defines = {{"A", "/*"}, {"B", "*/"}}}));
    });
    for (const char* name : {"", "A B", "A=1", "9A", "A\nB", "A(x", "A(x)=1)"}) {
        check_refused({.defines = {{name}}}, {"not a macro name"});
    }
}

TEST_CASE("headers are found beside the file and in include folders") {
    const TempFolder folder;
    folder.write("my köde/beside.h", "using Near = short;");
    folder.write("first, one/far.h", "using Far = double;");
    folder.write("second/far.h", "using Far = char;");
    folder.write("my köde/k.cu",
                 "#include \"beside.h\"\n#include <far.h>\n#include <cuda/std/cstdint>\n"
                 "extern \"C\" __global__ void k(Near, Far, cuda::std::int8_t) {}");

    const auto before = std::filesystem::current_path();
    std::filesystem::current_path(folder.path());
    const auto source = Source::file("my köde/k.cu");
    std::filesystem::current_path(before);

    const Image image =
        compile(source, {.include_dirs = {folder.path() / "first, one", folder.path() / "second"}});
    CHECK(layout_of(image.kernel("k")) == "0:2 8:8 16:1");
}

TEST_CASE("a compile error carries the user's file names and lines") {
    const TempFolder folder;
    folder.write("broken.h", "\n__device__ int wrong() { return missing_one; }");
    const auto file =
        folder.write("main.cu", "#include \"broken.h\"\n\n__global__ void k() { missing_two(); }");
    check_error(ErrorCode::compile_failed,
                {"broken.h(2): error", "missing_one", "main.cu(3): error", "missing_two"},
                [&] { static_cast<void>(compile(Source::file(file))); });
    check_error(ErrorCode::compile_failed, {"typed.cu(2): error"},
                [] { static_cast<void>(compile(Source::text("\nnonsense", "typed.cu"))); });
}

TEST_CASE("warnings are kept in the image's log") {
    const Image image = compile(Source::text("__global__ void k() {\nint unused; }", "w.cu"));
    check_says(image.log(), {"w.cu(2): warning", "unused"});
}

TEST_CASE("an unknown architecture lists the known ones") {
    for (const char* arch : {"sm_9", "sm_999", "90", "hopper", "sm_", "sm_90x", "sm_80a", "sm_90f",
                             "sm_90 -G", "sm_-90", "sm_99999999999999999999"}) {
        check_refused({.arch = arch}, {"unknown architecture", arch, "sm_80, sm_86"});
    }
}

TEST_CASE("an option that cannot work is named") {
    check_refused({.options = {"--no-such-option"}}, {"--no-such-option"});
    check_refused({.options = {"-arch=sm_80"}}, {"-arch=sm_80", "`arch`"});
    check_refused({.options = {"-dlto"}}, {"-dlto", "no cubin"});
    check_refused({.include_dirs = {""}}, {"include folder"});
}

TEST_CASE("the log goes to the host's logger named gantry") {
    const CapturedLog log;
    static_cast<void>(compile(Source::text("", "{logged}.cu")));
    check_says(log.text(), {"compiled {logged}.cu"});
}

}  // namespace
}  // namespace gantry::test
