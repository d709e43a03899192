#include "tests/support/manual.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/toolkit.hpp"

#include <gantry/compile.hpp>

#include <fmt/core.h>

#include <cctype>
#include <set>
#include <sstream>

namespace gantry::test {
namespace {

/// What the manual's fragments take for granted.
constexpr std::string_view granted = R"(
#include <gantry/gantry.hpp>
#include <cuda.h>
#include <iostream>
#include "kernels.hpp"
extern gantry::Device gpu;
extern gantry::Source source;
extern gantry::Image image;
extern gantry::Module module;
extern gantry::Kernel kernel, stage, relax, resize;
extern gantry::Stream stream;
extern gantry::LaunchConfig config;
extern gantry::Buffer<float> r, x, other_x, in, out, buffer, matrix, total;
extern gantry::PinnedBuffer<float> pinned;
extern std::vector<int> values, three_values, salt;
extern std::vector<std::byte> bytes;
extern std::vector<unsigned char> pixels;
extern std::string code;
extern std::size_t columns, rows, pitch, address, count;
extern int n, m, width, height;
extern unsigned blocks, threads;
extern float *A, *B, *C, *pointer;
extern CUcontext context;
extern CUstream cuda_stream;
extern CUfunction function;
struct Variant;
class Box { int rows_, columns_; };
)";

std::string as_definition(const Snippet& snippet, std::size_t index, std::string& includes) {
    std::string body;
    std::istringstream lines{snippet.code};
    for (std::string line; std::getline(lines, line); body += '\n') {
        (line.starts_with("#include") ? includes.append("\n") : body) += line;
    }
    body.insert(0, fmt::format("\n#line {} \"{}\"\n", snippet.line, snippet.page));
    if (snippet.code.starts_with("template") || body.find("int main") != std::string::npos ||
        body.find("static constexpr") != std::string::npos) {
        return body;
    }
    return fmt::format("void snippet_{}() {{{}}}\n", index, body);
}

TEST_CASE("the manual's C++ compiles") {
    const TempFolder folder;
    const auto vadd = folder.write(
        "vadd.cu",
        R"(extern "C" __global__ void vadd(const float*, float, const float*, float*, int) {})");
    must_run(
        {GANTRY_CLI, "abi", "header", vadd, "--launchers", "-o", folder.path() / "kernels.hpp"});
    // The package's tests build this snippet with the real ones.
    folder.write("embedded/blur.h", "namespace embedded { gantry::Source blur(); }");
    folder.write("embedded/sharpen.h", "namespace embedded { gantry::Image sharpen(); }");
    std::string includes{granted};
    std::string code;
    for (std::size_t index = 0; const Snippet& snippet : snippets_in("cpp")) {
        code += as_definition(snippet, index++, includes);
    }
    must_run({GANTRY_CXX, "-std=c++20", "-fsyntax-only", "-I", project_file("include"), "-I",
              GANTRY_CUDA_INCLUDE_DIR, folder.write("manual.cpp", includes + code)});
}

TEST_CASE("the manual's C and device code compile") {
    const TempFolder folder;
    for (const Snippet& snippet : snippets_in("c")) {
        must_run({GANTRY_CC, "-std=c99", "-Werror", "-fsyntax-only", "-I", project_file("include"),
                  folder.write("manual.c",
                               "#include <gantry/gantry.h>\n#include <stdio.h>\n"
                               "void f(gantry_kernel* scale, gantry_buffer* x, int n) {" +
                                   snippet.code + "}")});
    }
    for (const Snippet& snippet : snippets_in("cuda")) {
        CHECK_FALSE(compile(Source::text(snippet.code, snippet.page)).kernels().empty());
    }
}

std::set<std::string> anchors_in(const std::filesystem::path& page) {
    std::set<std::string> anchors;
    std::istringstream lines{contents_of(page)};
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with('#')) {
            std::string anchor;
            for (const char letter : line.substr(line.find(' ') + 1)) {
                if (letter == ' ' || letter == '-') {
                    anchor += '-';
                } else if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
                    anchor += static_cast<char>(std::tolower(letter));
                }
            }
            anchors.insert(anchor);
        }
    }
    return anchors;
}

TEST_CASE("the manual's links lead somewhere and the README lists each page") {
    for (const std::string& page : manual_pages()) {
        CAPTURE(page);
        const std::string text = contents_of(project_file(page));
        for (std::size_t at = 0; (at = text.find("](", at + 1)) != std::string::npos;) {
            const std::string link = text.substr(at + 2, text.find(')', at) - at - 2);
            if (text[at - 1] == '[' || text[at - 1] == '&') {
                continue;  // a lambda
            }
            CAPTURE(link);
            const std::size_t mark = link.find('#');
            const auto file = mark == 0 ? project_file(page)
                                        : project_file(page).parent_path() / link.substr(0, mark);
            REQUIRE(exists(file));
            CHECK((mark == std::string::npos || anchors_in(file).contains(link.substr(mark + 1))));
        }
        if (page != "README.md") {
            check_says(contents_of(project_file("README.md")), {fmt::format("]({}) |", page)});
        }
    }
}

}  // namespace
}  // namespace gantry::test
