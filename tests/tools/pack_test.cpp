#include "tests/support/files.hpp"
#include "tests/support/layouts.hpp"
#include "tests/tools/cli.hpp"

#include <gantry/compile.hpp>

#include <nlohmann/json.hpp>

#include <sstream>

namespace gantry::test {
namespace {

/// The words are the kernel and its arguments.
Outcome run_pack(const std::filesystem::path& file, const std::string& words) {
    std::vector<std::string> command{"pack", file};
    std::istringstream stream{words};
    for (std::string word; stream >> word;) {
        command.push_back(word);
    }
    return run_gantry(command);
}

std::string block_of(const std::filesystem::path& file, const std::string& words) {
    const Outcome outcome = run_pack(file, words + " --json");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return nlohmann::json::parse(outcome.out)["bytes"];
}

std::string vadd_with(const std::string& a, const std::string& n) {
    return "vadd ptr:0x1000 " + a + " ptr:0x2000 ptr:0x3000 " + n;
}

TEST_CASE("pack gives vadd's block for each way to write its arguments") {
    const auto file = case_file("layout/basic.cu");
    for (const auto& [a, n] :
         {std::pair{"f32:2", "i32:5"}, {"f64:2", "u64:5"}, {"i32:2", "5"}, {"2", "hex:05000000"}}) {
        CHECK(block_of(file, vadd_with(a, n)) == vadd_block);
    }
    check_says(run_pack(file, vadd_with("2.0", "5") + " --strict").out,
               {"vadd(const float* A, float a, const float* B, float* C, int N): 36 bytes",
                "checked against C++ types, names and members",
                "     8  00 00 00 40 .. .. .. ..  a, 4 bytes of padding\n"});
}

TEST_CASE("pack refuses what does not fit with status 1 and says why") {
    const auto file = case_file("layout/basic.cu");
    const auto check = [&](const std::string& words, Phrases phrases) {
        check_failure(run_pack(file, words), 1, phrases);
    };
    check("vadd ptr:0x1000 ptr:0x2000 ptr:0x3000 f32:2 i32:5",
          {"vadd(const float* A, float a, const float* B, float* C, int N)\n"
           "argument 2 (a) is a pointer, but the kernel reads a float at offset 8\n"
           "these arguments fit in the order 1, 4, 2, 3, 5\n"});
    check(vadd_with("f32:2", "u64:4294967301"), {"(N) is 4294967301", "does not fit"});
    check(vadd_with("f32:2", "f32:5.5"), {"(N) is a float, but the kernel reads an int"});
    check(vadd_with("f32:2", ""), {"int N)", "given 4 arguments"});
    check(vadd_with("f32:2", "5 6"), {"int N)", "given 6 arguments"});
    check("vadd i32:7 f32:2 ptr:0x2000 ptr:0x3000 i32:5", {"argument 1 (A) is an int"});
    check(vadd_with("f64:2", "5 --strict"), {"(a) is a double", "strict mode"});
}

TEST_CASE("with a bare cubin pack checks sizes and says that it knows no more") {
    const TempFolder folder;
    const auto file = folder.write(
        "k",
        text_of(compile(Source::file(case_file("layout/basic.cu")), {.arch = "sm_90"}).cubin()));
    CHECK(block_of(file, vadd_with("f32:2", "i32:5")) == vadd_block);
    check_says(run_pack(file, vadd_with("f32:2", "i32:5")).out, {"checked against sizes only"});
    check_failure(run_pack(file, vadd_with("f64:2", "i32:5")), 1, {"of 8 bytes", "reads 4 bytes"});
    check_failure(run_pack(file, vadd_with("2", "i32:5")), 1, {"no type", "as in f32:2"});
}

TEST_CASE("pack reads every kind of argument and refuses text that is none") {
    const TempFolder folder;
    const auto file = folder.write(
        "k.cubin",
        text_of(compile(Source::text("__global__ void f(float) {} __global__ void w(__int128) {}"))
                    .cubin()));
    for (const char* text : {"-2", "-2.0", "-2e0", "-0x2", "i8:-2", "i16:-2", "i64:-0x2", "f16:-2",
                             "bf16:-2", "hex:000000C0"}) {
        CHECK(block_of(file, std::string{"f "} + text) == "000000c0");
    }
    for (const char* text : {"+1", "true", "bool:true", "bool:1", "u8:1", "u16:1", "u32:0x1"}) {
        CHECK(block_of(file, std::string{"f "} + text) == "0000803f");
    }
    CHECK(block_of(file, "f f32:-0") == "00000080");
    CHECK(block_of(file, "f f32:-inf") == "000080ff");
    CHECK(block_of(file, "w -170141183460469231731687303715884105728") ==
          std::string(30, '0') + "80");
    for (const char* text : {"two", "2f", "x32:1", "i32:", "i32:1.5", "i32:1x", "i8:128", "u8:-1",
                             "bool:2", "f16:1e6", "f64:1e999", "ptr:-1", "hex:0", "hex:zz"}) {
        check_failure(run_pack(file, std::string{"f "} + text), 2, {text});
    }
}

TEST_CASE("pack instantiates a template") {
    CHECK(block_of(case_file("layout/names.cu"), "geometry::scale<short> ptr:0 -3 1") ==
          "0000000000000000fdff0000000000000100000000000000");
}

}  // namespace
}  // namespace gantry::test
