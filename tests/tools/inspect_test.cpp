#include "tests/support/files.hpp"
#include "tests/tools/cli.hpp"

#include <gantry/compile.hpp>

#include <nlohmann/json.hpp>

namespace gantry::test {
namespace {

using Json = nlohmann::json;

constexpr std::string_view salted = R"(
    __constant__ int d_salt[8];
    __global__ void mix(char c, int* out) { *out = d_salt[c]; })";

TEST_CASE("inspect gives the same JSON for a source and its cubin under any name") {
    const auto expected = Json::parse(R"({"images": [{"format": "cubin", "arch": "sm_90",
        "kernels": [{"name": "mix", "symbol": "_Z3mixcPi", "param_bytes": 16, "params": [
            {"offset": 0, "size": 1, "type": null, "name": null},
            {"offset": 8, "size": 8, "type": null, "name": null}]}],
        "symbols": [{"name": "d_salt", "symbol": "d_salt", "space": "constant", "size": 32}]}]})");
    const TempFolder folder;
    const std::string cubin = text_of(compile(Source::text(salted), {.arch = "sm_90"}).cubin());
    for (const auto& file : {folder.write("a.cu", salted), folder.write("a.cubin", cubin),
                             folder.write("really a cubin.cu", cubin)}) {
        const Outcome outcome = run_gantry({"inspect", file, "--arch", "sm_90", "--json"});
        CHECK(outcome.status == 0);
        CHECK(outcome.err.empty());
        CHECK(Json::parse(outcome.out) == expected);
    }
}

TEST_CASE("inspect shows padding and names the architecture that it chose") {
    const std::vector<std::string> command{"inspect", case_file("layout/basic.cu"), "--kernel",
                                           "vadd"};
    const Outcome outcome = run_gantry(command);
    check_says(outcome.out, {"compiled for sm_75 (the default with no GPU",
                             "vadd: 5 parameters, 36 bytes", "      12      4  (padding)\n"});
    CHECK(outcome.out.find("vadd_reordered") == std::string::npos);
    check_says(run_gantry(command, {recording_driver}).out, {"compiled for sm_90 (Recorder)"});
}

TEST_CASE("inspect passes includes and defines and options on and shows warnings") {
    const TempFolder folder;
    folder.write("inc/types.h", "struct P { char bytes[ONE + SIZE]; };");
    const auto file = folder.write("k.cu",
                                   "#include <types.h>\nstatic_assert(__cplusplus > 202000);\n"
                                   "__global__ void k(P p) { int unused; }");
    const Outcome outcome = run_gantry({"inspect", "-I", folder.path() / "inc", "-DONE", "-D",
                                        "SIZE=(1==1?6:0)", "--nvrtc-option=-std=c++20", file});
    check_says(outcome.out, {"k(P): 1 parameter, 7 bytes"});
    check_says(outcome.err, {"k.cu(3): warning"});
}

TEST_CASE("a name in a file cannot break the JSON or drive the terminal") {
    std::string cubin =
        text_of(compile(Source::text("extern \"C\" __global__ void QQQQ() {}")).cubin());
    for (std::size_t at = 0; (at = cubin.find("QQQQ")) != std::string::npos;) {
        cubin.replace(at, 4, "\"\x1b\xff\n");
    }
    const TempFolder folder;
    const auto file = folder.write("odd.cubin", cubin);
    const auto json = Json::parse(run_gantry({"inspect", file, "--json"}).out);
    CHECK(json["images"][0]["kernels"][0]["name"] == "\"\x1b\xef\xbf\xbd\n");
    check_says(run_gantry({"inspect", file}).out, {"\"\\x1b\xff\\x0a: 0 parameters"});
}

TEST_CASE("inspect exits with 2 and the cause for input that it cannot use") {
    const TempFolder folder;
    const Image image = compile(Source::text(salted), {.arch = "sm_90"});
    const std::string cubin = text_of(image.cubin());
    const auto good = folder.write("good.cubin", cubin);
    const auto check_file = [&](const char* name, std::string_view bytes, std::string_view cause) {
        check_failure(run_gantry({"inspect", folder.write(name, bytes)}), 2, {name, cause});
    };
    check_file("bad.cu", "\nnonsense", "bad.cu(2): error");
    check_file("cut.cubin", cubin.substr(0, 700), "truncated");
    check_file("empty.cubin", "", "is empty");
    check_file("page.cubin", "<html>Not found</html>", "not a cubin");
    check_file("k.ptx", image.ptx(), "is PTX");
    check_failure(run_gantry({"inspect", folder.path() / "absent.cu"}), 2, {"No such file"});
    check_failure(run_gantry({"inspect", good, "--kernel", "max"}), 2, {"did you mean mix"});
    check_failure(run_gantry({"inspect", good, "--arch", "sm_80"}), 2, {"sm_90, not for sm_80"});
    check_failure(run_gantry({"inspect", case_file("layout/basic.cu"), "--arch", "sm_1"}), 2,
                  {"unknown architecture"});
}

TEST_CASE("a cubin needs no NVRTC and a source says where it was sought") {
    const TempFolder folder;
    const auto cubin = folder.write("a.cubin", text_of(compile(Source::text(salted)).cubin()));
    CHECK(run_gantry({"inspect", cubin}, {no_nvrtc}).status == 0);
    check_failure(run_gantry({"inspect", folder.write("a.cu", salted)}, {no_nvrtc}), 3,
                  {"NVRTC was not found", "/nowhere/libnvrtc.so", "CUDA_HOME", "GANTRY_NVRTC"});
}

}  // namespace
}  // namespace gantry::test
