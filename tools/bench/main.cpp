#include "launcher/driver/device_info.hpp"
#include "tools/bench/rows.hpp"
#include "tools/cli/json_output.hpp"
#include "tools/program/command_line.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

namespace gantry::bench {
namespace {

struct Row {
    const char* name{};
    const char* baseline_name{};
    double target{};
    Measurement (*on_gpu)(const Device&){nullptr};
    Measurement (*on_host)(){nullptr};
};

constexpr std::array rows{
    Row{"launch/checked", "cuLaunchKernel", 0.97, launch_checked},
    Row{"launch/default-stream", "cuLaunchKernel", 0.95, launch_default_stream},
    Row{"launch/raw-pointers", "cuLaunchKernel", 0.92, launch_raw_pointers},
    Row{"launch/changing", "cuLaunchKernel", 0.95, launch_changing},
    Row{"launch/changing-tiled", "cuLaunchKernel", 0.9, launch_changing_tiled},
    Row{"launch/c-api", "cuLaunchKernel", 0.95, launch_c_api},
    Row{"launch/threads", "cuLaunchKernel on 8 threads", 0.95, launch_threads},
    Row{"launch/graph-replay", "cuGraphLaunch", 0.99, launch_graph_replay},
    Row{"launch/stream-buffers", "cuLaunchKernel", 0.95, launch_stream_buffers},
    Row{"launch/other-stream", "cuLaunchKernel and cuEventRecord", 0.9, launch_other_stream},
    Row{"stream/symbol", "cuMemcpyHtoDAsync", 0.95, stream_symbol},
    Row{"stream/copy", "cuMemcpyAsync", 0.92, stream_copy},
    Row{"vadd/large", "cub::DeviceTransform", 0.99, vadd_large},
    Row{"reduce/large", "cub::DeviceReduce::Sum", 0.99, reduce_large},
    Row{"reduce/small", "cub::DeviceReduce::Sum", 1.5, reduce_small},
    Row{"hash/large", "device copy", 0.9, hash_large},
    Row{"residual/9216", "cublasSgemv", 1.0, residual_9216},
    Row{"run/start", "a bare program", 1 / 1.2, run_start},
    Row{"run/ncu", "ncu", 0.95, run_ncu},
    Row{"run/memory", "the limit for a file of 4 GiB", 1, run_memory},
    Row{"tune/parallel", "compiling and timing in turn", 4, tune_parallel},
    Row{"tune/expect", "the same search with no --expect", 1 / 1.2, tune_expect},
    Row{"check/tiny-launches", "the program with no checker", 0.85, check_tiny_launches},
    Row{"check/large-kernels", "the program with no checker", 0.99, check_large_kernels},
    Row{"jit/cold", "plain NVRTC", 0.93, nullptr, jit_cold},
    Row{"jit/warm-vadd", "plain NVRTC", 100, nullptr, jit_warm_vadd},
    Row{"jit/warm-cub", "plain NVRTC", 600, nullptr, jit_warm_cub},
    Row{"jit/warm-crowded", "a cache of 10 entries", 0.9, nullptr, jit_warm_crowded},
    Row{"jit/edit", "plain NVRTC", 5, nullptr, jit_edit},
    Row{"jit/parallel", "one after another", 4, nullptr, jit_parallel},
    Row{"jit/program", "nvcc -cubin", 0.7, nullptr, jit_program},
    Row{"jit/program-nvrtc", "nvcc -cubin", 0.34, nullptr, jit_program_nvrtc},
    Row{"inspect/cublas", "cuobjdump -res-usage", 1 / 1.5, nullptr, inspect_cublas},
    Row{"abi/check", "compiling the files on all cores", 10, nullptr, abi_check},
    Row{"abi/lock-cublas", "gantry inspect", 0.5, nullptr, abi_lock_cublas},
    Row{"abi/diff", "ten diffs of a tenth of the kernels", 0.8, nullptr, abi_diff},
    Row{"include/readme", "five standard headers", 0.55, nullptr, include_readme},
    Row{"limits/time", "the limit for a refusal", 1, nullptr, limits_time},
    Row{"limits/host-code", "the limit for a refusal", 1, nullptr, limits_host_code},
    Row{"limits/memory", "the limit for a refusal", 1, nullptr, limits_memory},
    Row{"tenfold/time", "ten times that for a tenth", 0.8, nullptr, tenfold_time},
    Row{"tenfold/memory", "ten times that for a tenth", 0.8, nullptr, tenfold_memory},
};

struct Result {
    const char* unit;
    double gantry;
    double baseline;
    double ratio;  ///< above 1, Gantry is faster
};

Result result_of(const Measurement& measurement) {
    const auto [ours, theirs] = measurement.seconds;
    if (measurement.is_memory) {
        return {"MB", ours / 1e6, theirs / 1e6, theirs / ours};
    }
    if (measurement.bytes == 0 && theirs >= 1e-3) {
        return {"ms", ours * 1e3, theirs * 1e3, theirs / ours};
    }
    if (measurement.bytes == 0) {
        return {"us", ours * 1e6, theirs * 1e6, theirs / ours};
    }
    const double gigabytes = static_cast<double>(measurement.bytes) / 1e9;
    return {"GB/s", gigabytes / ours, gigabytes / theirs, theirs / ours};
}

/// A row that was not asked for by name is left out if what it needs is absent.
std::optional<Result> measure(const Row& row, bool is_optional, std::optional<Device>& gpu) {
    try {
        if (row.on_host != nullptr) {
            return result_of(row.on_host());
        }
        return result_of(row.on_gpu(gpu ? *gpu : gpu.emplace()));
    } catch (const Error& error) {
        if (!is_optional || !detail::means_no_gpu(error)) {
            throw;
        }
        const std::string_view reason = error.what();
        fmt::print(stderr, "{} is left out: {}\n", row.name,
                   reason.substr(0, std::min(reason.find('\n'), reason.find(". "))));
        return std::nullopt;
    }
}

void report(const std::vector<std::string>& chosen, bool json) {
    const std::string device = Device::count() == 0 ? "no GPU" : detail::device_info(0).name;
    if (!json) {
        fmt::print("{}\n{:21} {:>9} {:>9} {:5} {:>8} {:>6}  against\n", device, "row", "gantry",
                   "baseline", "unit", "ratio", "target");
    }
    std::optional<Device> gpu;
    cli::Json results = cli::Json::array();
    for (const Row& row : rows) {
        const bool is_wanted = chosen.empty() || std::ranges::count(chosen, row.name) != 0;
        const auto result = is_wanted ? measure(row, chosen.empty(), gpu) : std::nullopt;
        if (!result) {
            continue;
        }
        const auto [unit, gantry, baseline, ratio] = *result;
        results.push_back({{"name", row.name},
                           {"unit", unit},
                           {"gantry", gantry},
                           {"baseline", baseline},
                           {"baseline_name", row.baseline_name},
                           {"ratio", ratio},
                           {"target", row.target}});
        if (!json) {
            fmt::print("{:21} {:9.2f} {:9.2f} {:5} {:8.3f} {:6.2f}  {}{}\n", row.name, gantry,
                       baseline, unit, ratio, row.target, row.baseline_name,
                       ratio < row.target ? "  (MISSED)" : "");
            // A run that is cut short keeps the rows that it has measured.
            static_cast<void>(std::fflush(stdout));
        }
    }
    if (json) {
        cli::print_json({{"device", device}, {"rows", results}});
    }
}

cli::ExitStatus run(int argc, const char* const* argv) {
    std::vector<std::string> names(rows.size());
    std::ranges::transform(rows, names.begin(), &Row::name);

    CLI::App app{"Measures Gantry against baselines in the same run.", "gantry-bench"};
    std::vector<std::string> chosen;
    bool json = false;
    app.add_option("rows", chosen, "By default all of them")->check(CLI::IsMember(names));
    app.add_flag("--json", json, "Print JSON");
    std::vector<std::string> hit;
    app.add_option("--time-hit", hit)->expected(2)->group("");
    if (const auto status = cli::parse(app, argc, argv)) {
        return *status;
    }
    if (hit.empty()) {
        report(chosen, json);
    } else {
        time_hit(hit[0], hit[1]);
    }
    return cli::ExitStatus::done;
}

}  // namespace
}  // namespace gantry::bench

int main(int argc, char** argv) {
    return gantry::cli::run_program("gantry-bench", [&] { return gantry::bench::run(argc, argv); });
}
