#include "launcher/replay/capture_file.hpp"
#include "launcher/replay/captured_code.hpp"
#include "ptx/os/wire.hpp"
#include "tests/launcher/recorded/fixture.hpp"
#include "tests/launcher/texture_cases.hpp"
#include "tests/tools/workbench/workbench.hpp"
#include "tools/workbench/plan/build.hpp"
#include "tools/workbench/plan/plan.hpp"
#include "tools/workbench/run/runner.hpp"

#include <gantry/link.hpp>

#include <bit>
#include <cstring>

// NOLINTBEGIN(concurrency-mt-unsafe)
namespace gantry::test {
namespace {

constexpr std::string_view captured_code = R"(
struct Rows { float** rows; int count; };
__constant__ float factor;
__device__ const float* extra;
__global__ void sum(Rows in, const int* begin, const int* end, float* out) {
    *out = in.rows[0][0] * factor * SCALE + *extra + (end - begin);
}
extern "C" __global__ void wide(unsigned long long address, const int* pairs) {})";

struct HostRows {
    float** rows;
    int count;
};

struct SumBlock {
    HostRows in;
    const int* begin;
    const int* end;
    float* out;
};

/// What `sum` would do, were it run. That driver's device memory is the host's.
void do_sum(const RecordedLaunch& launch) {
    SumBlock block{};
    std::memcpy(&block, launch.params.data(), sizeof block);
    *block.out =
        block.in.rows[0][0] + block.in.rows[1][1] + static_cast<float>(block.end - block.begin);
}

class Capturing : public Recorded, public Desk {
public:
    Capturing() : Desk{recording_driver} { setenv("GANTRY_CAPTURE_FILE", file().c_str(), 1); }
    Capturing(const Capturing&) = delete;
    Capturing(Capturing&&) = delete;
    Capturing& operator=(const Capturing&) = delete;
    Capturing& operator=(Capturing&&) = delete;
    ~Capturing() {
        unsetenv("GANTRY_CAPTURE");
        unsetenv("GANTRY_CAPTURE_FILE");
    }

    [[nodiscard]] std::string file() const { return path() / "k.capture"; }

    /// Launches `sum` three times, each with a larger first number.
    static void launch_sums(const char* wish, const float* extra = nullptr) {
        setenv("GANTRY_CAPTURE", wish, 1);
        const Device gpu;
        const Module module = gpu.load(Source::text(captured_code), {.defines = {{"SCALE", "2"}}});
        const Kernel sum = module.kernel("sum");
        unsetenv("GANTRY_CAPTURE");
        auto first = gpu.upload(std::vector<float>{0});
        auto second = gpu.upload(std::vector<float>{0, 0, 20});
        auto rows = gpu.upload(std::vector{first.data(), second.data() + 1});
        const auto counts = gpu.upload(std::vector<int>(4));
        auto out = gpu.allocate<float>(1);
        module.set("factor", 1.5F);
        module.set("extra", unchecked(extra != nullptr ? extra : second.data()));
        recording().on_launch = do_sum;
        setenv("GANTRY_CAPTURE", wish, 1);
        for (const float value : {100.0F, 200.0F, 300.0F}) {
            gpu.upload(std::vector{value}, first);
            sum.launch(LaunchConfig{2, 32}.shared_bytes(16), HostRows{rows.data(), 2},
                       counts.view(1, 3), unchecked(counts.data() + 4), out);
        }
        unsetenv("GANTRY_CAPTURE");
    }
};

workbench::Outcome replayed_here(const std::string& file) {
    const workbench::OpenCapture capture = workbench::open_capture(file);
    const workbench::Build build = workbench::build_from(capture.image, capture.launch.symbol);
    const auto runner = workbench::local_runner(0);
    runner->prepare(capture.plan);
    return runner->run({.code = build.code,
                        .code_name = file,
                        .symbol = capture.launch.symbol,
                        .shape = {capture.launch.geometry, true},
                        .delivers = true});
}

}  // namespace

TEST_CASE_FIXTURE(Capturing, "a chosen launch is captured with all that its pointers reach") {
    launch_sums("sum@2");
    CHECK(recording().launches.size() == 3);
    const workbench::Outcome outcome = replayed_here(file());
    CHECK_MESSAGE(outcome.verdict == detail::Verdict::right, outcome.message);
    REQUIRE(outcome.outputs.size() == 1);
    CHECK(outcome.outputs[0].first == Words{"223"});
    CHECK(last_launch().shared_bytes == 16);
    check_says(must(0, {"replay", file(), "--dry-run"}),
               {"grid 2, block 32, 16 bytes", "factor: float32[1]", "in.rows[0]: float32[1]",
                "extra: float32[3]", "begin: int32[4]"});
    // In that process nothing does the kernel's work.
    check_says(must(1, {"replay", file()}), {"out differs from the capture", "is 123, not 223"});
}

TEST_CASE_FIXTURE(Capturing, "a replay with another grid is held to the captured buffers") {
    setenv("GANTRY_CAPTURE", "mark", 1);
    const Device gpu;
    gpu.load(Source::text("__global__ void mark(int* x) { x[blockIdx.x] = 1; }"))
        .kernel("mark")
        .launch({4, 1}, gpu.allocate<int>(4));
    unsetenv("GANTRY_CAPTURE");
    CHECK(json(0, {"replay", file(), "--dry-run"}).at("bounds").at(0).at("verdict") == "inside");
    check_says(gantry({"replay", file(), "--grid", "5"}).err, {"has 4 ints", "writes x[4]"});
}

TEST_CASE_FIXTURE(Capturing, "a pointer that cannot be captured is named and never replayed") {
    launch_sums("sum@1", std::bit_cast<const float*>(0x7654'0000'0000));
    check_failure(gantry({"replay", file()}), 1,
                  {"extra (0x765400000000) is in no allocation", "--null-lost-pointers"});
    check_says(gantry({"replay", file(), "--null-lost-pointers", "--dry-run"}).err,
               {"They are null"});
    const workbench::Plan plan = workbench::open_capture(file()).plan;
    const auto extra = std::ranges::find(plan.regions, "extra", &workbench::Region::name);
    std::string bytes(8, 'x');
    workbench::apply_links(extra->start.links, {}, 0, bytes);
    CHECK(bytes == std::string(8, '\0'));
}

TEST_CASE_FIXTURE(Capturing, "an address in a wide integer is followed but not one in two ints") {
    setenv("GANTRY_CAPTURE", "wide", 1);
    {
        const Device gpu;
        const auto target = gpu.upload(std::vector<char>(5));
        const auto address = std::bit_cast<unsigned long long>(target.data());
        const auto pairs = gpu.upload(std::bit_cast<std::array<int, 2>>(address));
        gpu.load(Source::text(captured_code), {.defines = {{"SCALE"}}})
            .kernel("wide")
            .launch({1, 1}, address + 2, pairs);
    }
    const detail::CapturedLaunch launch = workbench::open_capture(file()).launch;
    REQUIRE(launch.params[0].links.size() == 1);
    CHECK(launch.params[0].links[0].offset == 2);
    CHECK(launch.guessed == Words{"address"});
    CHECK(launch.regions.back().before.links.empty());
}

TEST_CASE_FIXTURE(Capturing,
                  "a pointer that ends one allocation and starts the next does both in a replay") {
    std::array<int, 8> memory{1, 2, 3, 4, 5, 6, 7, 8};
    for (const int* start : {memory.data(), &memory[4]}) {
        recording().regions.push_back(
            {std::bit_cast<CUdeviceptr>(start), 16, CU_MEMORYTYPE_DEVICE, 0, 0});
    }
    setenv("GANTRY_CAPTURE", "rows", 1);
    Device{}
        .load(Source::text(R"(__device__ int counter; namespace { __device__ int hidden; }
            __global__ void rows(const int* row_end, const int* row_start) {
                static int calls; printf("%d", ++calls + ++counter + ++hidden); })"))
        .kernel("rows")
        .launch({1, 1}, &memory[4], memory.data());
    unsetenv("GANTRY_CAPTURE");
    std::vector<int> seen;
    recording().on_launch = [&](const RecordedLaunch& launch) {
        std::array<const int*, 2> pointers{};
        std::memcpy(&pointers, launch.params.data(), sizeof pointers);
        REQUIRE(pointers[0] - pointers[1] == 4);
        seen.assign(pointers[1], pointers[0] + 4);
    };
    memory.fill(0);
    CHECK(replayed_here(file()).verdict == detail::Verdict::right);
    CHECK(seen == std::vector{1, 2, 3, 4, 5, 6, 7, 8});
    check_says(gantry({"replay", file()}).err, {"changed no memory"});
}

TEST_CASE_FIXTURE(Capturing, "a launch that faults is captured without its outputs") {
    recording().faulting_kernel = "_Z3sum4RowsPKiS1_Pf";
    CHECK_THROWS_AS(launch_sums("_Z3sum4RowsPKiS1_Pf"), ContextLost);
    unsetenv("GANTRY_CAPTURE");
    check_says(gantry({"replay", file()}).err, {"did not finish"});
}

TEST_CASE_FIXTURE(Capturing,
                  "a capture that cannot be made is an error and any other launch is left alone") {
    launch_sums("other");
    launch_sums("sum@4");
    CHECK(files().empty());
    check_error(ErrorCode::bad_request, {"KERNEL@N"}, [] { launch_sums("sum@0"); });
    setenv("GANTRY_CAPTURE_FILE", (path() / "no/k.capture").c_str(), 1);
    check_error(ErrorCode::bad_input, {"cannot capture kernel sum", "No such file"},
                [] { launch_sums("sum@3"); });
}

TEST_CASE_FIXTURE(Capturing,
                  "a capture takes the place of a capture alone and keeps its permissions") {
    namespace fs = std::filesystem;
    const std::string results = contents_of(case_file("workbench/format-1.tuning.json"));
    write("k.capture", results);
    check_error(ErrorCode::bad_request, {"holds tuning results"},
                [] { launch_sums("_Z3sum4RowsPKiS1_Pf@2"); });
    CHECK(read("k.capture") == results);

    write("k.capture", contents_of(case_file("workbench/format-1.capture")));
    fs::permissions(file(), fs::perms{0600});
    launch_sums("_Z3sum4RowsPKiS1_Pf@3");
    CHECK(replayed_here(file()).outputs.at(0).first == Words{"323"});
    CHECK(fs::status(file()).permissions() == fs::perms{0600});
}

TEST_CASE_FIXTURE(Capturing, "a capture has its headers and none of its author's folders") {
    const std::string home = path() / "home/alice";
    write("home/alice/libs/include/scale.h",
          "#pragma once\n#include <cassert>\n#include \"deep/two.h\"\n");
    write("home/alice/libs/include/deep/two.h",
          "__device__ inline int two(int n) { assert(n); return 2; }");
    write("home/alice/more/three.h", "constexpr int three = 3;");
    write("home/alice/first/zero.h", "constexpr int zero = 0;");
    write("home/alice/project/common/one.h", "constexpr int one = 1;");
    const auto source = write("home/alice/project/kernels/k.cu", R"(#include "../common/one.h"
#include <scale.h>
#include <three.h>
__global__ void placed(int* x) { assert(x); *x = zero + one + two(*x) + three + MORE; })");
    for (const char* debugging : {"-lineinfo", "-G"}) {
        // Each wish is counted by itself.
        setenv("GANTRY_CAPTURE", debugging[1] == 'G' ? "placed" : "_Z6placedPi", 1);
        const Device gpu;
        auto x = gpu.allocate<int>(1);
        gpu.load(Source::file(source), {.include_dirs = {home + "/libs/include"},
                                        .defines = {{"MORE"}},
                                        .options = {debugging, "-I" + home + "/more",
                                                    "--pre-include=" + home + "/first/zero.h"}})
            .kernel("placed")
            .launch({1, 1}, x);
        unsetenv("GANTRY_CAPTURE");
        for (const std::string& folder :
             Words{path().filename(), "alice", std::filesystem::current_path()}) {
            CHECK_MESSAGE(count_in(read("k.capture"), folder) == 0, (folder + debugging));
        }
    }
    std::filesystem::remove_all(home);
    must(0, {"replay", "k.capture"});
    must(0, {"replay", "k.capture", "-DMORE=5"});
}

TEST_CASE("compiled code loses the folders of its paths and nothing else" *
          doctest::skip(!has_nvjitlink)) {
    const TempFolder folder;
    const std::string alice = "/home/alice/and/a/folder/that/is/longer/than/a/line/of/numbers";
    const Source source = Source::text(R"(#include <cassert>
__device__ char route[] = "/api/v1/items";
__global__ void k(char* x) { assert(x); *x = route[*x]; })",
                                       alice + "/k.cu");
    const Image image = compile(source, {.arch = "sm_90", .options = {"-G"}});
    const std::string cubin = text_of(image.cubin());
    REQUIRE(count_in(cubin, alice) > 1);
    const std::string blanked = detail::without_folders(cubin);
    CHECK(count_in(blanked, "alice") == 0);
    CHECK(count_in(blanked, "/api/v1/items") == count_in(cubin, "/api/v1/items"));
    CHECK(Image::from_bytes(std::as_bytes(std::span{blanked})).kernel("k").declaration() ==
          "k(char* x)");

    // As ptxas reads it.
    const auto ptx = folder.write("k.ptx", detail::without_folders(image.ptx()));
    const std::string assembled =
        text_of(link({LinkInput::read(ptx)}, {.arch = "sm_90", .options = {"-g"}}).cubin());
    CHECK(count_in(assembled, "alice") == 0);
    check_says(assembled, {"/api/v1/items", std::string(alice.size() - 1, '/') + "/k.cu"});
}

TEST_CASE_FIXTURE(Recorded, "under compute-sanitizer a buffer is the whole of its allocation") {
    const auto allocated = [] {
        workbench::Plan plan;
        plan.regions.push_back({.name = "x", .layout = {.shape = {1000}}});
        const auto runner = workbench::local_runner(0);
        runner->prepare(plan);
        return recording().allocated_bytes;
    };
    CHECK(allocated() == 1000 + (2 * 65'536));
    setenv("NV_SANITIZER_INJECTION_PORT_BASE", "49152", 1);
    CHECK(allocated() == 1000);
    const Desk desk{recording_driver};
    desk.write("vadd.cu", vadd_code);
    desk.must(0, {"run", "vadd.cu", "vadd", "iota:9", "2", "zeros:0", "out:c.npy:9", "0"});
    unsetenv("NV_SANITIZER_INJECTION_PORT_BASE");
}

TEST_CASE("a replay does not capture itself in its own capture") {
    const Desk desk{recording_driver};
    const std::string golden = contents_of(case_file("workbench/format-1.capture"));
    desk.write("sum.capture", golden);
    check_failure(desk.gantry({"replay", "sum.capture"}, {"GANTRY_CAPTURE=sum"}), 2,
                  {"sum.capture is also an input"});
    CHECK(desk.read("sum.capture") == golden);
}

TEST_CASE("a capture takes an edited source if its parameters are the same") {
    const Desk desk{recording_driver};
    const std::string golden = case_file("workbench/format-1.capture");
    const auto edited = [&](std::string_view from, std::string_view to) {
        std::string code{captured_code};
        desk.write("new.cu", code.replace(code.find(from), from.size(), to));
        return desk.gantry({"replay", golden, "--source", "new.cu", "--dry-run"});
    };
    CHECK(edited("* factor", "/ factor").status == 0);
    check_failure(edited("float* out", "double* out"), 1,
                  {"argument 4 (out) was captured for another type"});
    check_failure(edited("int count", "float count"), 1, {"argument 1 (in)"});
    check_failure(edited("float factor", "double factor"), 1, {"factor had 4 bytes", "has 8"});
    const auto search = desk.json(1, {"tune", golden, "--param", "SCALE=1,2", "--blocks", "16,64"})
                            .at("searches")[0];
    CHECK(search.at("verdicts").at("wrong") == 4);
    CHECK(search.at("problem_size") == 64);
}

TEST_CASE_FIXTURE(Recorded, "a capture of version 1 opens whole") {
    const std::string golden = case_file("workbench/format-1.capture");
    const detail::CapturedLaunch launch = workbench::open_capture(golden).launch;
    CHECK(launch.kernel == "sum");
    CHECK(launch.arch == "sm_90");
    CHECK(present(launch.source).code == captured_code);
    CHECK(present(launch.source).options.defines.at(0).value == "2");
    CHECK(launch.params.at(0).type_code == "{0:**f4,8:i4}16");
    recording().on_launch = do_sum;
    const workbench::Outcome outcome = replayed_here(golden);
    CHECK(outcome.verdict == detail::Verdict::right);
    CHECK(outcome.outputs.at(0).first == Words{"223"});
}

TEST_CASE("a capture in which int64_t is long long is replayed and compiled again and tuned") {
    const Desk desk{recording_driver};
    const std::string golden = case_file("workbench/format-1-int64.capture");
    check_says(desk.must(0, {"replay", golden}), {"(unsigned long long*, long long)"});
    check_says(desk.must(0, {"replay", golden, "-DX"}), {" x, long n)"});
    check_says(desk.must(0, {"tune", golden, "--param", "X=1,2"}), {"2 of 2 variants"});
}

TEST_CASE("a capture that is cut short or changed or newer is refused") {
    const std::string whole = contents_of(case_file("workbench/format-1.capture"));
    const auto read = [](const std::string& bytes) {
        return detail::read_capture(
            bytes.size(),
            [&](std::size_t at, std::span<char> piece) {
                bytes.copy(piece.data(), piece.size(), at);
            },
            "k.capture");
    };
    for (std::size_t size = 0; size < whole.size(); size += 53) {
        check_error(ErrorCode::bad_input, {"k.capture"}, [&] { read(whole.substr(0, size)); });
    }
    const detail::CapturedLaunch launch = read(whole);
    for (const std::size_t at : {std::size_t{30}, launch.code.offset + 100,
                                 launch.regions.back().before.blob.offset, whole.size() - 9}) {
        std::string changed = whole;
        changed[at] ^= 1;
        check_error(ErrorCode::bad_input, {"is damaged"}, [&] { read(changed); });
    }
    check_error(ErrorCode::bad_input, {"newer Gantry", "version 3"},
                [&] { read(std::string{whole}.replace(16, 1, "\3")); });
    check_failure(run_gantry({"replay", case_file("layout/basic.cu")}), 2, {"is not a capture"});
}

TEST_CASE("a capture that claims too many buffers is refused by their count alone") {
    const TempFolder folder;
    detail::CapturedLaunch launch;
    launch.regions.resize(0x1234);
    detail::CaptureWriter{folder.path() / "k.capture"}.save(launch);

    constexpr std::size_t head_size = 72;
    std::string bytes = contents_of(folder.path() / "k.capture");
    const auto on_wire = [](std::size_t count) { return detail::wire_bytes(count); };
    const std::string count = on_wire(0x1234);
    bytes.replace(bytes.find(count, head_size), count.size(),
                  on_wire(detail::max_captured_regions + 1));
    const std::size_t size = bytes.size() - head_size;
    const detail::Digest sum = detail::sum_of(size, [&](std::size_t at, std::span<char> piece) {
        bytes.copy(piece.data(), piece.size(), head_size + at);
    });
    bytes.replace(32, 8, raw_bytes(std::vector{size})).replace(40, 32, detail::bytes_of(sum));
    check_failure(run_gantry({"replay", folder.write("k.capture", bytes)}), 2,
                  {"more than the limit of 1048576 buffers"});
}

TEST_CASE_FIXTURE(Capturing,
                  "a capture has its textures and surfaces and the golden one opens whole") {
    {
        const Device gpu;
        const CudaArray<float> total{gpu, 4, 2};
        auto image = gpu.allocate_pitched<float>({4, 2});
        gpu.upload(counting<float>(8), total);
        gpu.upload(counting<float>(8), image);
        setenv("GANTRY_CAPTURE", "add_into", 1);
        gpu.load(Source::text(texture_kernels))
            .kernel("add_into")
            .launch({2, 4}, Texture{gpu, image, {.filter = TextureFilter::linear}}, Surface{total});
        unsetenv("GANTRY_CAPTURE");
    }
    for (const std::string& path : {file(), case_file("workbench/format-2.capture").string()}) {
        const std::vector<detail::CapturedTexture> textures =
            workbench::open_capture(path).launch.textures;
        REQUIRE(textures.size() == 2);
        CHECK(textures[0].form.pitch == 512);
        CHECK(textures[0].form.filter == CU_TR_FILTER_MODE_LINEAR);
        CHECK(textures[1].form.is_surface);
        CHECK(textures[1].form.extent == std::array<std::size_t, 3>{4, 2, 0});
        check_says(must(0, {"replay", path, "--dry-run"}),
                   {"image: float32[256]", "total: float32[8]"});
        const workbench::Outcome outcome = replayed_here(path);
        CHECK_MESSAGE(outcome.verdict == detail::Verdict::right, outcome.message);
    }
}

TEST_CASE_FIXTURE(Capturing, "a replay says so when a texture's handle was in memory") {
    const Device gpu;
    const Texture image{gpu, CudaArray<float>{gpu, 4, 2}};
    const Module module = gpu.load(Source::text(texture_kernels));
    module.set("bound", image);
    setenv("GANTRY_CAPTURE", "from_variable", 1);
    module.kernel("from_variable").launch({1, 1}, gpu.allocate<float>(1));
    unsetenv("GANTRY_CAPTURE");
    check_says(gantry({"replay", file()}).err,
               {"reads the handle of a texture or a surface from memory"});
}

}  // namespace gantry::test
// NOLINTEND(concurrency-mt-unsafe)
