#include "ptx/os/thread.hpp"
#include "ptx/text/fail.hpp"
#include "tools/bench/measure.hpp"
#include "tools/bench/project.hpp"
#include "tools/bench/rows.hpp"
#include "tools/workbench/arrays/array.hpp"
#include "tools/workbench/arrays/array_file.hpp"
#include "tools/workbench/output_file.hpp"
#include "tools/workloads/workloads.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

namespace gantry::bench {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view workbench_code = R"(
extern "C" __global__ void vadd(const float* A, float a, const float* B, float* C, int N) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < N) C[i] = a * A[i] + B[i];
}
extern "C" __global__ void churn(const float* A, float* C, int steps) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = A[i];
    for (int step = 0; step < steps; ++step) x = x * x + 0.25f * A[i] - x;
    C[i] = x;
}
extern "C" __global__ void number(unsigned* x) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] += i;
})";

constexpr std::string_view tuned_code = R"(#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
extern "C" __global__ void total(const int* in, int* out, int n) {
    using Load = cub::BlockLoad<int, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Reduce = cub::BlockReduce<int, THREADS>;
    __shared__ union { Load::TempStorage load; Reduce::TempStorage reduce; } storage;
    const int first = blockIdx.x * THREADS * ITEMS;
    int items[ITEMS];
    Load(storage.load).Load(in + first, items, n - first, 0);
    __syncthreads();
    const int sum = Reduce(storage.reduce).Sum(items);
    if (threadIdx.x == 0) atomicAdd(out, sum);
})";

/// Files and a cache for the command, which are removed with it.
class Scratch : public ScratchCache {
public:
    Scratch() { detail::replace_file(file("k.cu"), workbench_code); }

    [[nodiscard]] std::string file(std::string_view name) const {
        return fmt::format("{}/{}", folder(), name);
    }

    /// Each side starts through `env`.
    [[nodiscard]] Words command(const char* program, const Words& arguments) const {
        Words words{"env", "-C", folder(), "GANTRY_CACHE_DIR=" + folder(), program};
        words.insert(words.end(), arguments.begin(), arguments.end());
        return words;
    }

    void save(std::string_view name, const workbench::Layout& layout,
              const workbench::ReadBytes& read) const {
        workbench::OutputFile output{{file(name), detail::Content::npy}};
        output.write([&](const detail::Descriptor& open) {
            write_array([&](std::size_t at, std::string_view piece) { open.write_at(at, piece); },
                        layout, read);
        });
        output.finish();
    }
};

workbench::Layout npy_of(const char* type, std::vector<std::size_t> shape) {
    return {detail::number_called(type).value_or(detail::NamedNumber{}).format, std::move(shape),
            true};
}

/// The median of ncu's times for the launches of a command, in seconds.
double ncu_seconds(const Words& command) {
    Words words{"ncu",
                "--csv",
                "--print-units",
                "base",
                "--metrics",
                "gpu__time_duration.sum",
                "--clock-control",
                "none",
                "--cache-control",
                "none"};
    words.insert(words.end(), command.begin(), command.end());
    std::istringstream lines{run_process(words).output};
    std::vector<double> times;
    for (std::string line; std::getline(lines, line);) {
        if (line.find("gpu__time_duration.sum") != std::string::npos) {
            std::string digits = line.substr(line.rfind(",\"") + 2);
            std::erase(digits, ',');
            times.push_back(std::stod(digits) / 1e9);
        }
    }
    if (times.empty()) {
        detail::fail(ErrorCode::library_missing, "ncu could not time a kernel");
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

}  // namespace

Measurement run_start(const Device& /*gpu*/) {
    const Scratch scratch;
    const auto save = [&](const char* name, float value) {
        scratch.save(name, npy_of("f32", {1024}), [&](std::size_t /*at*/, std::span<char> bytes) {
            std::memcpy(bytes.data(), std::vector(1024, value).data(), bytes.size());
        });
    };
    save("a.npy", 1);
    save("want.npy", 3);
    run_process(scratch.command(GANTRY_CLI, {"compile", "k.cu", "-o", "k.cubin"}));
    const Words ours =
        scratch.command(GANTRY_CLI, {"run", "k.cu", "vadd", "in:a.npy", "2", "in:a.npy",
                                     "out:c.npy:1024", "1024", "--expect", "want.npy"});
    const Words bare = scratch.command(GANTRY_BARE, {"k.cubin"});
    return {compare(
                10, [&] { return run_process(ours).seconds; },
                [&] { return run_process(bare).seconds; }),
            0};
}

Measurement run_ncu(const Device& /*gpu*/) {
    const Scratch scratch;
    Times furthest{1, 1};
    const auto distance = [](const Times& times) {
        return std::abs(std::log(times.gantry / times.baseline));
    };
    for (Words kernel :
         {Words{"vadd", "random:33554432", "2", "random:33554432", "zeros:33554432", "33554432"},
          Words{"churn", "random:1048576", "zeros:1048576", "1400"},
          Words{"churn", "random:1048576", "zeros:1048576", "20000"}}) {
        kernel.insert(kernel.begin(), {"run", "k.cu", "--json"});
        const Words command = scratch.command(GANTRY_CLI, kernel);
        const double ours =
            nlohmann::json::parse(run_process(command).output).at("timing").at("median_us");
        const Times times{ours / 1e6, ncu_seconds(command)};
        fmt::print(stderr, "run/ncu: {} takes {:.1f} us, and {:.1f} by ncu\n", kernel[3], ours,
                   1e6 * times.baseline);
        furthest = distance(times) > distance(furthest) ? times : furthest;
    }
    // The ratio would count that as better.
    if (furthest.gantry < 0.95 * furthest.baseline) {
        throw workloads::WrongResult{"run/ncu: a time is more than 5% below ncu's"};
    }
    return {furthest, 0};
}

Measurement run_memory(const Device& /*gpu*/) {
    const Scratch scratch;
    constexpr std::size_t side = std::size_t{1} << 15U;
    std::size_t peak = 0;
    for (const bool is_fortran : {false, true}) {
        workbench::Layout layout = npy_of("u32", {side, side});
        layout.is_fortran = is_fortran;
        scratch.save("x.npy", layout, [&](std::size_t at, std::span<char> bytes) {
            workbench::fill_iota(layout.element, at, bytes);
        });
        const Run run =
            run_process(scratch.command(GANTRY_CLI, {"run", "k.cu", "number", "inout:x.npy"}),
                        Watching::memory);
        fmt::print(stderr, "run/memory: {} order takes {} MB and {:.1f} s\n",
                   is_fortran ? "Fortran" : "C", run.peak_bytes / 1'000'000, run.seconds);
        peak = std::max(peak, run.peak_bytes);
        std::vector<double> values;
        read_array(workbench::open_array({scratch.file("x.npy")}), [&](std::size_t at,
                                                                       std::string_view piece) {
            workbench::decode_values(layout.element, piece, values);
            for (std::size_t i = 0; i < values.size(); ++i) {
                const std::size_t index = (at / layout.element.bytes()) + i;
                if (values[i] != 2 * static_cast<double>(index)) {
                    throw workloads::WrongResult{"run/memory: the array has come back wrong"};
                }
            }
        });
    }
    return {{static_cast<double>(peak), 512e6}, 0, true};
}

Measurement tune_expect(const Device& /*gpu*/) {
    const Scratch scratch;
    detail::replace_file(scratch.file("narrow.cu"), R"(#include <cuda_bf16.h>
__global__ void narrow(const float* x, __nv_bfloat16* y, int n) {
    const int first = blockIdx.x * blockDim.x * ITEMS + threadIdx.x;
    for (int i = 0; i < ITEMS && first + i * blockDim.x < n; ++i) y[first + i * blockDim.x] = x[first + i * blockDim.x];
})");
    const workbench::Layout layout = npy_of("f32", {std::size_t{1} << 26U});
    scratch.save("x.npy", layout, [&](std::size_t at, std::span<char> bytes) {
        workbench::fill_random(layout.element, 1, at, bytes);
    });
    const auto search = [&](const Words& more) {
        Words words{"tune",     "narrow.cu",  "narrow",       "in:x.npy", "out:y.npy:N",
                    "N",        "--size",     "N=67108864",   "--param",  "ITEMS=1,2,4,8",
                    "--blocks", "64..1024*2", "--per-thread", "ITEMS",    "--json"};
        words.insert(words.end(), more.begin(), more.end());
        std::filesystem::remove(scratch.file("tuning.json"));
        const Run run = run_process(scratch.command(GANTRY_CLI, words));
        if (nlohmann::json::parse(run.output).at("searches").at(0).at("verdicts").at("right") !=
            20) {
            throw workloads::WrongResult{"tune/expect: not every variant is right"};
        }
        return run.seconds;
    };
    return {
        compare(3, [&] { return search({"--expect", "x.npy"}); }, [&] { return search({}); }), 0};
}

Measurement tune_parallel(const Device& gpu) {
    if (detail::usable_cores() < 16) {
        detail::fail(ErrorCode::library_missing, "it needs 16 cores");
    }
    constexpr int n = 1 << 22;
    const Scratch scratch;
    const Source source = Source::text(tuned_code);
    detail::replace_file(scratch.file("total.cu"), tuned_code);
    const std::vector<int> ones(n, 1);
    detail::replace_file(scratch.file("in.raw"),
                         {reinterpret_cast<const char*>(ones.data()), ones.size() * sizeof(int)});
    detail::replace_file(scratch.file("want.raw"), {reinterpret_cast<const char*>(&n), sizeof n});

    const Run ours = run_process(scratch.command(
        GANTRY_CLI, {"tune", "total.cu", "total", "in:in.raw", "zeros:1", std::to_string(n),
                     "--param", "THREADS=64..512+64", "--param", "ITEMS=1..8", "--block", "THREADS",
                     "--per-thread", "ITEMS", "--expect", "want.raw", "--json"}));
    if (nlohmann::json::parse(ours.output).at("searches").at(0).at("verdicts").at("right") != 64) {
        throw workloads::WrongResult{"tune/parallel: not every variant is right"};
    }
    const double in_turn = seconds_for([&] {
        const auto in = gpu.upload(ones);
        const workloads::DeviceTimer timer{gpu, gpu.default_stream()};
        for (int variant = 0; variant < 64; ++variant) {
            const int block = 64 * (1 + (variant / 8));
            const int items = 1 + (variant % 8);
            const CompileOptions options{
                .defines = {{"THREADS", std::to_string(block)}, {"ITEMS", std::to_string(items)}},
                .use_cache = false};
            const Kernel total = gpu.load(source, options).kernel("total");
            auto out = gpu.upload(std::vector{0});
            static_cast<void>(timer.seconds(37, [&] {
                total.launch({(n + (block * items) - 1) / (block * items), block}, in, out, n);
            }));
            if (gpu.download(out).front() != 37 * n) {
                throw workloads::WrongResult{"tune/parallel: a variant of the baseline is wrong"};
            }
        }
    });
    return {{ours.seconds, in_turn}, 0};
}

}  // namespace gantry::bench
