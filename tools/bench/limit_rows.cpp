#include "tools/bench/project.hpp"
#include "tools/bench/rows.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace gantry::bench {
namespace {

using Words = std::vector<std::string>;

std::string repeated(std::string_view text, std::size_t count) {
    std::string all;
    for (std::size_t i = 0; i < count; ++i) {
        all += text;
    }
    return all;
}

std::string npy_with(const std::string& shape, std::size_t padding = 0) {
    const std::string header = fmt::format(
        "{{'descr':'<f4','fortran_order':False,'shape':({})}}{:{}}\n", shape, "", padding + 1);
    const auto size = std::bit_cast<std::array<char, 4>>(static_cast<std::uint32_t>(header.size()));
    return fmt::format("\x93NUMPY\2{}{}{}", '\0', std::string_view{size.data(), size.size()},
                       header);
}

struct PastLimit {
    Words arguments;
    const char* phrase;
};

std::vector<PastLimit> inputs_past_limits(const Project& project) {
    const auto grown = [&](const char* name, std::string_view start, std::uintmax_t mebibytes) {
        std::filesystem::resize_file(project.write(name, start), (mebibytes << 20U) + 1);
        return project.path(name);
    };
    const std::string ptx = project.write("k.ptx", many_kernels(1, "P"));
    const std::string source = project.write("k.cu", "__global__ void k(float* x) {}");
    const std::string large_source = grown("large.cu", "//", 64);
    const std::string large_ptx = grown("large.ptx", many_kernels(1, "P"), 1024);
    const std::string large_json = grown("large.json", "{", 256);
    const std::string deep_json = project.write("deep.json", repeated("[", 1'000'000));
    std::string chain = "struct S0 { int x; };";
    for (int i = 1; i <= 40; ++i) {
        chain += fmt::format("struct S{} {{ S{}* next; }};", i, i - 1);
    }
    const auto array = [&](const char* name, const std::string& bytes) {
        return Words{"run", ptx, "kernel0", "in:" + project.write(name, bytes), "1", "--dry-run"};
    };
    const auto search = [&](const char* first, const char* second, const std::string& where) {
        return Words{"tune",    source, "k",       "zeros:4", "--dry-run", "--arch", "sm_90",
                     "--param", first,  "--param", second,    "--where",   where};
    };
    const std::string out = project.path("out");
    return {
        {{"inspect", large_source}, "limit of 64"},
        {{"inspect", project.write("includes.cu", "#include \"large.cu\""), "--arch", "sm_90"},
         "limit of 64"},
        {{"inspect", large_ptx}, "limit of 1"},
        {{"compile", large_ptx, source, "-o", out, "--arch", "sm_90"}, "limit of 1"},
        {{"inspect", "/dev/zero"}, "for a pipe"},
        {{"inspect",
          project.write("wide.ptx", many_kernels(0, "") + ".entry k(.param .b8 a[32765]) {}"),
          "--arch", "sm_90"},
         "limit of 32764"},
        {{"abi", "check", large_json}, "limit of 256"},
        {{"abi", "check", deep_json}, "32 deep"},
        {{"abi", "lock", project.write("chain.cu", chain + "__global__ void k(S40* s) {}"), "-o",
          out, "--no-cache"},
         "chain of more than 32"},
        {{"tune", "--merge", large_json, "-o", out}, "limit of 256"},
        {{"tune", "--merge", deep_json, "-o", out}, "32 deep"},
        {array("long.npy", npy_with("1,", 1U << 17U)), "limit is 131072"},
        {array("deep.npy", npy_with(repeated("1,", 65))), "at most 64"},
        {array("large.npy", npy_with("100000000000000,")), "past the limit"},
        {search("A=1..10001", "B=1", "1"), "10000 values"},
        {search("A=1..1000", "B=1..1000", "1"), "500000 variants"},
        {search("A=1..10000", "B=1..10000", "A + B < 0"), "before --where"},
        {search("A=1", "B=1", repeated("1+", 500) + "1"), "1000"},
    };
}

double cost_of(const Words& command, Watching watching, std::string_view phrase, int status = 0) {
    const Run run = run_process(command, watching, status);
    check_has(run, phrase);
    return watching == Watching::time ? run.seconds : static_cast<double>(run.peak_bytes);
}

Measurement worst_refusal(Watching watching, double allowed) {
    const Project project;
    double worst = 0;
    for (const auto& [arguments, phrase] : inputs_past_limits(project)) {
        worst = std::max(worst, cost_of(project.command(arguments), watching, phrase, 2));
    }
    return {{worst, allowed}, 0, watching == Watching::memory};
}

Measurement worst_growth(Watching watching) {
    const Project project;
    const auto commands_for = [&](int count) {
        const std::string ptx =
            project.write(fmt::format("{}.ptx", count), many_kernels(count, "P"));
        const std::string lock = ptx + ".lock";
        return std::array{project.command({"inspect", ptx, "--arch", "sm_90"}),
                          project.command({"abi", "lock", ptx, "-o", lock, "--json"}),
                          project.command({"abi", "check", lock})};
    };
    const auto usual = commands_for(2'000);
    const auto tenfold = commands_for(20'000);
    Times worst{0, 1};
    for (std::size_t i = 0; i < usual.size(); ++i) {
        const Times costs = compare(
            3, [&] { return cost_of(tenfold.at(i), watching, "20000 kernels"); },
            [&] { return 10 * cost_of(usual.at(i), watching, "2000 kernels"); });
        if (costs.gantry / costs.baseline > worst.gantry / worst.baseline) {
            worst = costs;
        }
    }
    return {worst, 0, watching == Watching::memory};
}

}  // namespace

Measurement limits_time() {
    return worst_refusal(Watching::time, 1);
}

Measurement limits_memory() {
    return worst_refusal(Watching::memory, 256e6);
}

Measurement tenfold_time() {
    return worst_growth(Watching::time);
}

Measurement tenfold_memory() {
    return worst_growth(Watching::memory);
}

}  // namespace gantry::bench
