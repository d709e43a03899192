#include "tests/support/gpu.hpp"
#include "launcher/driver/context.hpp"
#include "tests/launcher/texture_cases.hpp"
#include "tests/support/toolkit.hpp"
#include "tests/tools/workbench/programs.hpp"
#include "tests/tools/workbench/workbench.hpp"
#include "tools/workbench/run/device_comparison.hpp"

#include <bit>
#include <csignal>

namespace gantry::test {
namespace {

/// A `Desk` takes one setting, and this leaves the driver as it is.
constexpr const char* real_driver = "GANTRY_LOG=";

/// MODE 1 is wrong, 2 faults, 3 hangs and 4 overruns by what `in[1]` holds, which no check can
/// foresee. Each takes longer the more it is to WAIT.
constexpr std::string_view moody_code = R"(
template <int WAIT>
__global__ void twice(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (const auto start = clock64(); clock64() - start < WAIT * 100000L;) {}
    if (MODE == 2) *(volatile int*)8 = 1;
    while (MODE == 3 && *(volatile int*)in == 0) {}
    if (i < n + (MODE == 4 ? in[1] : 0)) out[i] = 2 * in[i] + (MODE == 1 && i == 77);
})";

Words moody_search() {
    return {"tune", "k.cu", "twice<WAIT>", "iota:1000", "out:unused.npy:1000", "1000"};
}

}  // namespace

TEST_CASE("one line runs a kernel on NumPy's arrays and NumPy finds the result right" *
          doctest::skip(!has_numpy)) {
    require_gpu();
    const Desk desk{real_driver};
    desk.write("vadd.cu", vadd_code);
    desk.python(R"(
a, b = np.random.default_rng(1).integers(-99, 99, (2, 1000, 1000)).astype('f4')
np.save('a.npy', np.asfortranarray(a)); np.save('b.npy', b.astype('>f4')); np.save('want.npy', 2.0 * a.astype('f8') + b)
)");
    const Words line{
        "run",     "vadd.cu", "vadd", "in:a.npy", "2.0", "in:b.npy", "out:c.npy:1000000",
        "1000000", "--grid",  "3907", "--block",  "256"};
    check_says(desk.must(0, line + Words{"--expect", "want.npy", "--flush-l2"}),
               {"C matches want.npy in 1000000 values", "for 12000000 bytes",
                "0 spill instructions", "100% occupancy"});
    desk.python("assert (np.load('c.npy') == np.load('want.npy').ravel()).all()");
    check_says(desk.must(1, line + Words{"--expect", "a.npy"}),
               {"FAILED: C differs from a.npy", "first: C[0]"});
    for (const char* code : {"vadd.ptx", "vadd.cubin"}) {
        desk.must(0, {"compile", "vadd.cu", "-o", code});
        desk.must(0, {"run", code, "vadd", "in:a.npy", "f32:2", "in:b.npy", "zeros:1000000:f32",
                      "i32:1000000", "--expect", "4=want.npy"});
    }
}

TEST_CASE("structs and variables and shared memory reach the kernel and it prints once") {
    require_gpu();
    const Desk desk{real_driver};
    desk.write("k.cu", R"(
struct Box { char tag; double sides[2]; const int* ids; };
__constant__ float table[3] = {7, 8, 9};
__device__ const short* more;
__device__ int total;
template <class T> __global__ void show(Box box, T by) {
    extern __shared__ char room[];
    room[99999] = box.tag;
    total += 5;
    printf("%d %g %d %g %g %d %d\n", room[99999], box.sides[1], box.ids[3], table[0], table[1], more[2], int(by));
})");
    const Words line{"run",
                     "k.cu",
                     "show<long>",
                     "box={4, {1, 2.5}, iota:4}",
                     "-6",
                     "--set",
                     "table[1]=0.5",
                     "--set",
                     "more=iota:3",
                     "--set",
                     "total=out:total.raw:1",
                     "--shared",
                     "100000",
                     "--grid",
                     "1",
                     "--block",
                     "1"};
    CHECK(count_in(desk.must(0, line), "4 2.5 3 7 0.5 2 -6\n") == 1);
    CHECK(desk.read("total.raw") == raw_bytes(std::vector{5}));
    const Outcome quiet = desk.gantry(line + Words{"--json"});
    CHECK(nlohmann::json::parse(quiet.out).at("verdict") == "right");
    CHECK(count_in(quiet.err, "4 2.5 3 7 0.5 2 -6\n") == 1);
}

TEST_CASE("a write past either end or a fault or a hang is named and no file is damaged") {
    require_gpu();
    const Desk desk{real_driver};
    // The index depends on data, or the launch would be refused.
    desk.write("k.cu",
               R"(__global__ void poke(const float* from, float* data, long at, bool spins) {
        data[0] = 1; data[at + long(from[0])] += 1; while (spins && *(volatile float*)data != 0) {} })");
    const std::string before = raw_bytes(std::vector<float>(10));
    desk.write("x.raw", before);
    const auto poke = [&](const char* at, const char* spins) {
        return desk.json(1, {"run", "k.cu", "poke", "zeros:1", "inout:x.raw", at, spins, "--grid",
                             "1", "--block", "1", "--timeout", "1"});
    };
    check_says(poke("10", "false").at("message"),
               {"past the end of data, which is float32[10]: at index 10"});
    check_says(poke("-16384", "false").at("message"),
               {"before the start of data", "at index -16384"});
    check_says(poke("1000000000000", "false").at("message"),
               {"faulted", "CUDA_ERROR_ILLEGAL_ADDRESS"});
    CHECK(poke("0", "true").at("verdict") == "hung");
    check_says(
        desk.gantry({"run", "k.cu", "poke", "zeros:1", "inout:x.raw", "1000000000000", "false"})
            .err,
        {"the kernel faulted"});
    CHECK(desk.read("x.raw") == before);
}

TEST_CASE("an image is covered whole and what a launch leaves unwritten is counted") {
    require_gpu();
    const Desk desk{real_driver};
    desk.write("k.cu", R"(
template <class T> __global__ void paint(T* out, int value) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 400 && y < 300 && WORKS) out[y * 400 + x] = value;
}
__global__ void locked(int* out) {
    while (atomicCAS(out, 0, 1) != 0) {}
    out[1] = 7;
    atomicExch(out, 0);
})");
    for (const char* kernel : {"paint<float>", "paint<int>"}) {
        const Words image{"k.cu", kernel, "out:o.raw:300x400", "0", "--block", "16x16"};
        CHECK(desk.json(0, Words{"run", "-DWORKS"} + image).at("unwritten").empty());
        const auto part = desk.json(0, Words{"run", "-DWORKS", "--cover", "400,32"} + image);
        CHECK(part.at("unwritten").at(0).at("count") == 400 * (300 - 32));
        const auto large = desk.json(0, {"run", "-DWORKS", "k.cu", kernel, "out:large.npy:3000x400",
                                         "0", "--block", "16x16"});
        CHECK(large.at("unwritten").at(0).at("count") == 400 * (3000 - 300));
        CHECK(large.at("unwritten").at(0).at("first") == "[300, 0]");
        const auto search =
            desk.json(0, Words{"tune"} + image + Words{"--param", "WORKS=0,1"}).at("searches")[0];
        CHECK(search.at("best").at("values").at("WORKS") == "1");
        CHECK(search.at("verdicts").at("wrong") == 1);
    }
    desk.must(0,
              {"run", "k.cu", "locked", "out:l.raw:2", "--grid", "1", "--block", "1", "-DWORKS"});
    CHECK(desk.read("l.raw") == raw_bytes(std::vector{0, 7}));
}

TEST_CASE("a dry run for an architecture has the limits of its GPUs") {
    const Device gpu = require_gpu();
    const Desk desk{real_driver};
    desk.write("k.cu", "__global__ void k() {}");
    const Words line{"run", "k.cu", "k", "--arch", gpu.arch(), "--shared", "400000"};
    const auto limit_in = [](const Outcome& outcome) {
        return outcome.err.substr(outcome.err.find("the limit is"));
    };
    CHECK(limit_in(desk.gantry(line)) ==
          limit_in(desk.gantry(line + Words{"--dry-run"}, {no_driver})));
}

TEST_CASE("compute-sanitizer sees a read past a buffer" *
          doctest::skip(std::string_view{GANTRY_COMPUTE_SANITIZER}.ends_with("NOTFOUND"))) {
    require_gpu();
    const std::string sanitizer = GANTRY_COMPUTE_SANITIZER;
    const Desk desk{real_driver};
    desk.write(
        "k.cu",
        "__global__ void peek(const float* in, float* out, int at) { *out = in[at + int(*in)]; }");
    const auto peek = [&](const char* at) {
        return run(Words{sanitizer, "--error-exitcode", "9"} +
                   desk.command({"run", "k.cu", "peek", "iota:1000", "out:o.raw:1", at, "--grid",
                                 "1", "--block", "1", "--runs", "0"}));
    };
    CHECK(peek("999").status == 0);
    check_says(peek("1000").out, {"Invalid __global__ read"});
}

TEST_CASE("each timed run starts from the same buffers and spills are counted") {
    require_gpu();
    const Desk desk{real_driver};
    desk.write("k.cu", R"(
__global__ void once(int* x, int* sum) { if (*x != 41 || *sum != 0) __trap(); ++*x; ++*sum; })" +
                           std::string{crowded_code});
    desk.write("x.raw", raw_bytes(std::vector{41}));
    CHECK(desk.json(0, {"run", "k.cu", "once", "inout:x.raw", "zeros:1", "--block", "1", "--runs",
                        "50"})
              .at("timing")
              .at("runs") == 50);
    CHECK(desk.read("x.raw") == raw_bytes(std::vector{42}));
    const auto timing = desk.json(0, {"run", "k.cu", "crowded", "zeros:60x32", "32", "--grid", "1",
                                      "--block", "32"})
                            .at("timing");
    CHECK(timing.at("registers") <= 32);
    CHECK(timing.at("local_bytes") > 0);
    CHECK(timing.at("spill_instructions") > 0);
}

TEST_CASE("a search passes bad variants and the library launches its best") {
    const Device gpu = require_gpu();
    const Desk desk{real_driver};
    const Source source = Source::file(desk.write("k.cu", moody_code));
    const auto summary =
        desk.json(0, moody_search() + Words{"--param", "WAIT=30,0", "--param",
                                            "MODE=2,0,1,3,4,oops", "--timeout", "1"})
            .at("searches")[0];
    CHECK(
        summary.at("verdicts").dump() ==
        R"({"faulted":2,"hung":2,"not-compiled":2,"not-launched":0,"out-of-bounds":0,"right":2,"wrong":4})");
    CHECK(desk.files() == Words{"k.cu", "tuning.json"});

    const TunedVariant best = present(
        TuningResults::read(desk.path() / "tuning.json").best(gpu, source, "twice<WAIT>", 5000));
    CHECK(best.kernel_name() == "twice<0>");
    auto out = gpu.allocate<int>(5000);
    gpu.load(source, best.options())
        .kernel(best.kernel_name())
        .launch(best.cover(5000), gpu.upload(std::vector(5000, 21)), out, 5000);
    CHECK(gpu.download(out) == std::vector(5000, 42));
}

TEST_CASE("a tuned kernel covers any count in the whole clusters that it requires") {
    const Device gpu = require_gpu();
    if (GANTRY_CUDA_VERSION < 13'000 || !is_hopper_or_later(gpu)) {
        return;
    }
    for (const char* demand : {"__cluster_dims__(4)", "__block_size__((64, 1, 1), (4, 1, 1))"}) {
        const Desk desk{real_driver};
        const Source source = Source::file(desk.write(
            "k.cu",
            fmt::format("__global__ void {} count(int* n) {{ atomicAdd(n, 1); }}", demand)));
        desk.must(0, {"tune", "k.cu", "count", "zeros:1", "--cover", "1000", "--blocks", "64"});
        const TunedVariant best = present(
            TuningResults::read(desk.path() / "tuning.json").best(gpu, source, "count", 300));
        auto threads = gpu.upload(std::vector{0});
        gpu.load(source, best.options()).kernel("count").launch(best.cover(300), threads);
        CHECK(gpu.download(threads).front() == 2 * 4 * 64);
    }
}

TEST_CASE("a cooperative kernel is run with all its blocks at once") {
    require_gpu();
    const Desk desk{real_driver};
    desk.write("k.cu", R"(#include <cooperative_groups.h>
__global__ void count(int* n, int* seen) {
    atomicAdd(n, 1);
    cooperative_groups::this_grid().sync();
    if (threadIdx.x == 0) seen[blockIdx.x] = *(volatile int*)n;
})");
    desk.must(0, {"run", "k.cu", "count", "zeros:1", "out:seen.raw:8", "--grid", "8", "--block",
                  "32", "--cooperative"});
    CHECK(desk.read("seen.raw") == raw_bytes(std::vector(8, 8 * 32)));
}

TEST_CASE("the tutorial's kernels are right and its host launches the tuned one" *
          doctest::skip(!has_numpy)) {
    require_gpu();
    const Desk desk{real_driver};
    const std::string tiled = project_file("tools/examples/transpose/tiled.cu");
    desk.python(
        "a = np.random.rand(300, 300).astype('f4'); np.save('a.npy', a); np.save('want.npy', a.T)");
    const Words arguments{"transpose", "in:a.npy", "out:t.npy:300x300", "300",
                          "--cover",   "300,300",  "--expect",          "want.npy"};
    desk.must(0, Words{"run", project_file("tools/examples/transpose/naive.cu")} + arguments);
    const Words space{"--block",    "TILE,ROWS", "--per-thread", "1,TILE/ROWS", "--param",
                      "TILE=16,64", "--param",   "ROWS=2,16",    "--param",     "PAD=0,1"};
    CHECK(desk.json(0, Words{"tune", tiled} + arguments + space)
              .at("searches")[0]
              .at("verdicts")
              .at("right") == 8);
    check_says(run({example_program("tuned-transpose"), tiled, desk.path() / "tuning.json"}).out,
               {"out[1] is 1000"});
}

TEST_CASE("a program and a PyTorch extension run and are tuned" * doctest::skip(!has_nvcc)) {
    require_gpu();
    for (const char* program : scaling_programs) {
        const Desk desk{real_driver};
        const Words line = prepare_scaling(desk, program);
        check_says(desk.must(0, Words{"run"} + line + scaling_shape()),
                   {"out matches want.raw in 1000 values"});
        const auto search = desk.json(0, Words{"tune"} + line + scaling_search()).at("searches")[0];
        CHECK(search.at("verdicts").at("right") == 2);
    }
}

TEST_CASE("two ranks of mpirun take turns on a GPU" * doctest::skip(!has_mpirun)) {
    require_gpu();
    const Desk desk{real_driver};
    desk.write("k.cu", moody_code);
    const Outcome outcome =
        run(Words{GANTRY_MPIRUN, "--allow-run-as-root", "--oversubscribe", "-np", "2"} +
            desk.command(moody_search() + Words{"--param", "WAIT=0..3", "--param", "MODE=0,1"}));
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    check_says(outcome.out, {"8 of 8 variants tried", "4 wrong"});
}

TEST_CASE("a watch outlives a fault and shows the change in results") {
    require_gpu();
    const Desk desk{real_driver};
    const auto save = [&](const char* body) {
        std::filesystem::rename(
            desk.write("new", fmt::format("__global__ void k(int* x) {{ {} }}", body)),
            desk.path() / "k.cu");
    };
    save("*(volatile int*)8 = 1;");
    Background watch = desk.start({"run", "k.cu", "k", "out:x.raw:1", "--watch"});
    std::size_t runs = 0;
    for (const char* next : {"*x = 1;", "*x = 2;", ""}) {
        ++runs;
        REQUIRE_MESSAGE(
            comes_true([&] { return count_in(watch.err(), "Waiting for a change") == runs; }),
            watch.err());
        if (*next != '\0') {
            save(next);
        }
    }
    watch.signal(SIGINT);
    const Outcome outcome = watch.wait();
    check_says(outcome.err, {"the kernel faulted"});
    check_says(outcome.out, {"x[0] is 2, not 1", "% from "});
    CHECK(desk.read("x.raw") == raw_bytes(std::vector{2}));
}

TEST_CASE("a launch on any kind of memory is captured and replayed and edited and tuned") {
    const Device gpu = require_gpu();
    const Desk desk{real_driver};
    const std::string code = R"(
struct Parts { const float* rows[4]; };
__constant__ float factor;
__device__ unsigned calls;
__global__ void gather(const Parts* parts, float* out, const float** first, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i == 0) { ++calls; *first = parts->rows[2]; }
    for (int row = 0; row < 4 && i < n; ++row) out[i] += factor * parts->rows[row][i] * SCALE;
})";
    const int n = 100'000;
    const std::vector<float> values = random_values<float>(n + 1, 3);
    const Stream stream{gpu};
    auto plain = gpu.upload(values);
    auto pooled = stream.allocate<float>(values.size());
    stream.upload(values, pooled);
    auto pinned = gpu.allocate_pinned<float>(values.size());
    std::ranges::copy(values, pinned.begin());
    const detail::ContextSwitch current{gpu.native()};
    CUdeviceptr foreign = 0;
    detail::driver().memory_allocate(&foreign, values.size() * sizeof(float));
    gpu.upload(values, DeviceSpan{std::bit_cast<float*>(foreign), values.size()});
    const auto parts = gpu.upload(std::vector{plain.data() + 1, pooled.data(), pinned.data(),
                                              std::bit_cast<float*>(foreign) + 1});
    auto out = gpu.upload(std::vector<float>(n));
    auto first = gpu.upload(std::vector<const float*>(1));

    setenv("GANTRY_CAPTURE", "gather@2", 1);  // NOLINT(concurrency-mt-unsafe)
    const std::string file = desk.path() / "k.capture";
    setenv("GANTRY_CAPTURE_FILE", file.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
    const Module module = gpu.load(Source::text(code), {.defines = {{"SCALE", "3"}}});
    module.set("factor", 0.5F);
    const Kernel gather = module.kernel("gather");
    for (int round = 0; round < 3; ++round) {
        gather.launch(cover(n).on(stream), unchecked(parts.data()), out, first, n);
    }
    stream.synchronize();
    unsetenv("GANTRY_CAPTURE");  // NOLINT(concurrency-mt-unsafe)
    detail::driver().memory_free(foreign);

    check_says(desk.must(0, {"replay", "k.capture", "--rtol", "0", "--atol", "0"}),
               {"out matches the capture in 100000 values", "calls: uint32[1] [2]"});
    desk.write("same.cu", code + "\n__global__ void other() {}");
    desk.must(0, {"replay", "k.capture", "--source", "same.cu"});
    check_says(desk.must(1, {"replay", "k.capture", "-DSCALE=4"}),
               {"out differs from the capture"});
    const auto search =
        desk.json(0, {"tune", "k.capture", "--param", "SCALE=3,4", "--blocks", "64,256"})
            .at("searches")[0];
    CHECK(search.at("verdicts").at("right") == 2);
    CHECK(search.at("verdicts").at("wrong") == 2);
    desk.must(0, {"tune", "k.capture", "-o", "blocks.json"});
    CHECK(TuningResults::read(desk.path() / "blocks.json")
              .best(gpu, Source::text(code), "gather", n, {.defines = {{"SCALE", "3"}}}));
}

TEST_CASE("the GPU's comparison of two arrays gives what the host's does") {
    const Device gpu = require_gpu();
    workbench::DeviceComparison comparison{gpu};
    const auto check_same = [&](const workbench::Layout& layout, workbench::NumberFormat reference,
                                const std::vector<char>& values,
                                const std::vector<char>& expected) {
        workbench::Comparer on_host{layout, reference, {}};
        workbench::Comparer on_device{layout, reference, {}};
        on_host.add(0, {values.data(), values.size()}, {expected.data(), expected.size()});
        comparison.compare(on_device, gpu.upload(values), gpu.upload(expected));
        CHECK(difference_text(on_device.result("x", "y")) ==
              difference_text(on_host.result("x", "y")));
        return on_host.result("x", "y").wrong;
    };
    const std::vector<char> noise = random_values<char>((std::size_t{1} << 20U) + 24, 1);
    std::vector<char> changed = noise;
    for (std::size_t at = 200'000; at < changed.size(); at += 997) {
        changed[at] = static_cast<char>(changed[at] ^ (1 << (at % 8)));
    }
    for (const char* type : {"i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16",
                             "f32", "f64", "e4m3", "e5m2"}) {
        CAPTURE(type);
        const workbench::NumberFormat own = present(detail::number_called(type)).format;
        const workbench::Layout layout{own, {noise.size() / own.size}};
        CHECK(check_same(layout, own, noise, noise) == 0);
        CHECK(check_same(layout, own, noise, changed) > 100);
        std::vector<double> wide;
        workbench::decode_values(own, {changed.data(), changed.size()}, wide);
        const std::string bytes = raw_bytes(wide);
        CHECK(check_same(layout, {detail::Kind::floating, 8}, noise, {bytes.begin(), bytes.end()}) >
              100);
    }
    const workbench::StructLayout members{
        8, {{"mass", 0, {detail::Kind::floating, 4}}, {"id", 6, {detail::Kind::integer, 2}}}};
    CHECK(check_same({.element = {detail::Kind::bytes, 8},
                      .shape = {noise.size() / 8},
                      .of_struct = members},
                     {}, noise, changed) > 100);

    std::vector<char> zeros(std::size_t{3} << 20U);
    CHECK_FALSE(comparison.differs(gpu.upload(zeros), std::nullopt));
    const auto untouched = gpu.upload(zeros);
    zeros.back() = 1;
    CHECK(comparison.differs(gpu.upload(zeros), std::nullopt));
    CHECK(comparison.differs(gpu.upload(zeros), untouched));
    CHECK_FALSE(comparison.differs(gpu.upload(zeros), gpu.upload(zeros)));
}

TEST_CASE("a search over sizes is checked against a plain kernel") {
    require_gpu();
    const Desk desk{real_driver};
    desk.write("k.cu", R"(
__global__ void plain(const float* x, float* y, int n) { const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = 2 * x[i]; }
template <int ITEMS> __global__ void twice(const float* x, float* y, int n) {
    const int first = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
    if (first + ITEMS <= n) for (int i = first; i < first + ITEMS; ++i) y[i] = 2 * x[i];
})");
    const Words common{"random:N",       "zeros:N",         "N",    "--size",
                       "N=1002,4194304", "--expect-kernel", "plain"};
    const nlohmann::json searches = desk.json(0, Words{"tune", "k.cu", "twice<ITEMS>", "--param",
                                                       "ITEMS=1,3,4", "--per-thread", "ITEMS"} +
                                                     common)
                                        .at("searches");
    for (const nlohmann::json& search : searches) {
        CHECK(search.at("verdicts").at("right") == 2);
        CHECK(search.at("verdicts").at("wrong") == 1);
    }
    CHECK(searches.size() == 2);
    check_says(desk.must(1, Words{"run", "k.cu", "twice<3>"} + common),
               {"matches\n", "y differs from the kernel plain in 1 of 4194304 values",
                "first: y[4194303] is 0"});
}

TEST_CASE("a launch with a texture and a surface is captured and replayed") {
    const Device gpu = require_gpu();
    const Desk desk{real_driver};
    const CudaArray<float> total{gpu, 1000, 1100};
    auto image = gpu.allocate_pitched<float>({1000, 1100});
    gpu.upload(random_values<float>(1'100'000, 1), total);
    gpu.upload(random_values<float>(1'100'000, 2), image);
    // NOLINTBEGIN(concurrency-mt-unsafe)
    const auto capture = [&](const char* name, const LaunchConfig& config,
                             const auto&... arguments) {
        setenv("GANTRY_CAPTURE", name, 1);
        setenv("GANTRY_CAPTURE_FILE", (desk.path() / name).c_str(), 1);
        gpu.load(Source::text(texture_kernels)).kernel(name).launch(config, arguments...);
        unsetenv("GANTRY_CAPTURE");
        unsetenv("GANTRY_CAPTURE_FILE");
    };
    // NOLINTEND(concurrency-mt-unsafe)
    const CudaArray<float> volume{gpu, 2, 2, 2};
    gpu.upload(counting<float>(8), volume);
    capture("add_into", {1100, 1000}, Texture{gpu, image, {.filter = TextureFilter::linear}},
            Surface{total});
    capture("fetch", {1, 8}, Texture{gpu, gpu.upload(counting<float>(8))},
            gpu.upload(std::vector<float>(8)));
    capture("sample_volume", {1, 1}, Texture{gpu, volume}, gpu.upload(std::vector<float>(1)));
    check_says(desk.must(0, {"replay", "add_into"}),
               {"total matches the capture in 1100000 values"});
    check_says(desk.must(1, {"replay", "add_into", "--grid", "1099"}),
               {"total differs from the capture in 1000 of"});
    check_says(desk.must(0, {"replay", "fetch"}), {"out matches the capture in 8 values"});
    check_says(desk.must(0, {"replay", "sample_volume"}), {"out: float32[1] [5]"});
    CHECK(desk.json(0, {"tune", "add_into", "--param", "UNUSED=1,2"})
              .at("searches")
              .at(0)
              .at("verdicts")
              .at("right") == 2);
}

}  // namespace gantry::test
