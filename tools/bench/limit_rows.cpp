#include "launcher/replay/capture_file.hpp"
#include "tools/bench/project.hpp"
#include "tools/bench/rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>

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

std::string lock_with_nesting(int levels) {
    std::string types = R"("S0": {"form": "struct", "size": 4})";
    for (int i = 1; i <= levels; ++i) {
        types += fmt::format(R"(, "S{}": {{"form": "struct", "size": 4, "members":
            [{{"offset": 0, "size": 4, "type": "S{}", "name": "inner"}}]}})",
                             i, i - 1);
    }
    return R"({"format": "gantry-abi-lock", "version": 1, "architectures": [], "include_dirs": [],
        "defines": [], "nvrtc_options": [], "inputs": [{"path": "k.cu", "kind": "source",
        "instantiate": [], "builds": [{"architectures": ["sm_75"], "kernels": [], "symbols": [],
        "types": {)" +
           types + "}}]}]}";
}

std::string capture_with_many_buffers(const Project& project) {
    detail::CapturedLaunch launch;
    launch.regions.resize(detail::max_captured_regions + 1);
    detail::CaptureWriter{project.path("many.capture")}.save(launch);
    return project.path("many.capture");
}

std::string capture_with_large_index(const Project& project) {
    // The version, and the index's offset and size.
    const auto head = std::bit_cast<std::array<char, 24>>(
        std::array<std::uint64_t, 3>{1, 72, (std::uint64_t{1} << 30U) + 1});
    std::string path = project.write(
        "large.capture",
        fmt::format("gantry capture\n{}{}", '\0', std::string_view{head.data(), head.size()}));
    std::filesystem::resize_file(path, std::uintmax_t{2} << 30U);
    return path;
}

/// A source that includes this many files of that size.
std::string includer(const Project& project, const std::string& name, int files,
                     std::uintmax_t bytes) {
    std::filesystem::create_directory(project.path(name));
    std::string code;
    for (int i = 0; i < files; ++i) {
        const std::string header = fmt::format("{}/{}.h", name, i);
        std::ofstream{project.path(header)} << "//";
        std::filesystem::resize_file(project.path(header), bytes);
        code += fmt::format("#include \"{}\"\n", header);
    }
    return project.write(name + ".cu", code);
}

struct PastLimit {
    Words arguments;
    const char* phrase;
    bool is_embedded{false};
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
        {{"abi", "check", project.write("nested.lock", lock_with_nesting(200))}, "128 deep"},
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
        {{"replay", capture_with_many_buffers(project)}, "limit of 1048576"},
        {{"replay", capture_with_large_index(project)}, "index is too large"},
        {{includer(project, "many", 65'536, 2), "-o", out}, "limit of 65536", true},
        {{includer(project, "huge", 5, 60U << 20U), "-o", out}, "limit of 256", true},
    };
}

double cost_of(const Words& command, Watching watching, std::string_view phrase, int status = 0) {
    const Run run = run_process(command, watching, status);
    check_has(run, phrase);
    return watching == Watching::time ? run.seconds : static_cast<double>(run.peak_bytes);
}

/// Each of its structs is an error only once the one before it has been left out.
PastLimit endless_host_code(const Project& project) {
    std::string code = "using T0 = std::string;\nint main() {}\n";
    for (int i = 1; i <= 150; ++i) {
        code += fmt::format("struct T{} {{ T{}* before; }};\n", i, i - 1);
    }
    code += "__global__ void k(T150*) {}\n";
    return {{"inspect", project.write("host.cu", code), "--arch", "sm_90", "--compiler", "nvrtc"},
            "limit of 100 compiles"};
}

double worst_refusal(const Project& project, const std::vector<PastLimit>& inputs,
                     Watching watching) {
    std::pair<double, std::string> worst;
    for (auto [arguments, phrase, is_embedded] : inputs) {
        if (is_embedded) {
            arguments.insert(arguments.begin(), GANTRY_EMBED);
        }
        const double cost =
            cost_of(is_embedded ? arguments : project.command(arguments), watching, phrase, 2);
        worst =
            std::max(worst, {cost, fmt::format("{} {}: {}", arguments[0], arguments[1], phrase)});
    }
    fmt::print(stderr, "the worst refusal is {}\n", worst.second);
    return worst.first;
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
    const Project project;
    return {{worst_refusal(project, inputs_past_limits(project), Watching::time), 1}, 0};
}

Measurement limits_host_code() {
    const Project project;
    return {{worst_refusal(project, {endless_host_code(project)}, Watching::time), 1}, 0};
}

Measurement limits_memory() {
    const Project project;
    std::vector<PastLimit> inputs = inputs_past_limits(project);
    inputs.push_back(endless_host_code(project));
    return {{worst_refusal(project, inputs, Watching::memory), 256e6}, 0, true};
}

Measurement tenfold_time() {
    return worst_growth(Watching::time);
}

Measurement tenfold_memory() {
    return worst_growth(Watching::memory);
}

}  // namespace gantry::bench
