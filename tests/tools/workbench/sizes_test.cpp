#include "tools/workbench/plan/sizes.hpp"
#include "tests/launcher/recorded/fixture.hpp"
#include "tests/tools/workbench/workbench.hpp"

/// `--size`, expressions in arguments, and `--expect-kernel`.
namespace gantry::test {
namespace {

class SizesDesk : public Recorded, public Desk {
public:
    SizesDesk() : Desk{recording_driver} {
        write("vadd.cu", vadd_code);
        write("k.cu", R"(
#ifndef STEP
#define STEP 1
#endif
__global__ void fill(float* x, int n) { const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i * STEP] = 1; }
namespace plain { __global__ void first(float* x, int n) { if (blockIdx.x == 0 && threadIdx.x == 0) x[0] = 1; } }
__global__ void by_block(float* x, int n) { x[blockIdx.x * n] = 1; }
__global__ void other(double* x, int n) {})");
    }
};

std::string resolved(const std::string& word) {
    const workbench::Constants constants{{{"TILE", "16"}, {"EPS", "1e-5"}},
                                         {{"ROWS", "3"}, {"max", "40"}}};
    return with_values({.arguments = {word}}, constants).arguments.front();
}

}  // namespace

TEST_CASE("an expression in an argument is replaced by its value and nothing else is touched") {
    for (const auto& [word, wanted] : std::vector<std::pair<std::string, std::string>>{
             {"ROWS", "3"},
             {"n=ROWS*max", "n=120"},
             {"u32:(max+TILE-1)/TILE", "u32:3"},
             {"1<<20", "1048576"},
             {"1.0/TILE", "0.0625"},
             {"2.0*ROWS", "6.0"},
             {"EPS", "1e-5"},
             {"zeros:max", "zeros:40"},
             {"zeros:ROWSx8:f32", "zeros:3x8:f32"},
             {"random:ROWS,max/2", "random:3x20"},
             {"iota:(ROWS+1)xTILE", "iota:4x16"},
             {"out:y{ROWS}.npz:t{max}:ROWS*2", "out:y3.npz:t40:6"},
             {"{ROWS, zeros:max}", "{3, zeros:40}"}}) {
        CHECK(resolved(word) == wanted);
    }
    for (const char* word : {"-5", "1e-5", "null", "hex:0a", "in:ROWS.npy", "in:a.npz:ROWS",
                             "zeros:0x10", "in:{other}.npy", "{}", "nonsense"}) {
        CHECK(resolved(word) == word);
    }
    check_error(ErrorCode::bad_request, {"'COLS', which is not", "TILE, EPS, ROWS, max"},
                [] { resolved("zeros:ROWS*COLS"); });
    check_error(ErrorCode::bad_request, {"the count in 'zeros:ROWS-4' is -1"},
                [] { resolved("zeros:ROWS-4"); });
    check_error(ErrorCode::bad_request, {"not a whole number"}, [] { resolved("zeros:ROWS*1.5"); });
    check_error(ErrorCode::bad_request, {"divides by zero"}, [] { resolved("max/(ROWS-3)"); });
}

TEST_CASE_FIXTURE(SizesDesk, "run has a row for each size and goes on after one that is refused") {
    const Words vadd{"run", "vadd.cu", "vadd", "random:N", "2", "random:N"};
    const Outcome all = gantry(vadd + Words{"out:c{N}.npy:N", "N", "--size", "N=256..1024*2"});
    CHECK(all.status == 0);
    CHECK(count_in(all.out, "  ran\n") == 3);
    CHECK(files() == Words{"c1024.npy", "c256.npy", "c512.npy", "k.cu", "vadd.cu"});

    const Words short_once = vadd + Words{"out:c.npy:N", "N+N%2", "--size", "N=100,101,300"};
    const nlohmann::json runs = json(1, short_once).at("runs");
    REQUIRE(runs.size() == 3);
    CHECK(runs[1].at("verdict") == "out-of-bounds");
    CHECK(runs[2].at("sizes") == nlohmann::json{{"N", 300}});
    CHECK(runs[2].at("grid").at(0) == 2);
    CHECK(read("c.npy").size() == 128 + 1200);
    check_says(gantry(short_once).err, {"c.npy is for the last size only; {N}"});

    const Words pairs{"run",    "k.cu",        "fill",   "zeros:RxC", "R*C*K",
                      "--size", "R,C=2x3,4x5", "--size", "K=0,1",     "--dry-run"};
    CHECK(count_in(must(0, pairs), "  fits\n") == 4);
    check_says(gantry(vadd + Words{"zeros:M", "M", "--size", "M=4", "-DM=4"}).err,
               {"M is given twice"});
    check_says(gantry(vadd + Words{"zeros:N", "N", "--size", "N,M=4"}).err,
               {"--size takes names and whole numbers"});
}

TEST_CASE_FIXTURE(SizesDesk,
                  "tune compiles each variant once for all sizes and the library picks by shape") {
    const Words tune{"tune",
                     "k.cu",
                     "fill",
                     "zeros:R*C*STEP",
                     "R*C",
                     "--cover",
                     "R*C",
                     "--size",
                     "R,C=8x64,64x8,512x512",
                     "--param",
                     "STEP=1,2",
                     "--blocks",
                     "32,64",
                     "--where",
                     "(block == 32) == (R < C)",
                     "--no-cache",
                     "--html",
                     "r.html",
                     "--csv",
                     "r.csv"};
    const Outcome outcome = gantry(tune, {"GANTRY_LOG=debug"});
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    // Each of the two may be compiled again for its types.
    CHECK(count_in(outcome.err, "compiled k.cu") >= 2);
    CHECK(count_in(outcome.err, "compiled k.cu") <= 4);
    check_says(outcome.out, {"at C=64 R=8: 2 of 2 variants",
                             "x is float32[1024], and for the reference it was float32[512]"});
    check_says(read("r.html"),
               {"at 3 sizes", "Time against C x R", "<td>C=8 R=64</td><td>STEP=1 block=64</td>"});
    check_says(read("r.csv"), {"STEP,block,C,R,verdict"});

    const TuningResults results = TuningResults::read(path() / "tuning.json");
    const Source source = Source::file(path() / "k.cu");
    CHECK(present(results.best(Device{}, source, "fill", {{"R", 7}, {"C", 100}})).value("block") ==
          "32");
    CHECK(present(results.best(Device{}, source, "fill", {{"C", 7}, {"R", 100}})).value("block") ==
          "64");
    CHECK(present(results.best(Device{}, source, "fill", 200'000)).problem_size() == 512 * 512);
    CHECK_FALSE(results.best(Device{}, source, "fill", {{"R", 7}}));
}

TEST_CASE_FIXTURE(SizesDesk, "a parameter in the cover gives each variant its own grid") {
    must(0, {"tune", "k.cu", "fill", "zeros:N", "N/STEP", "--size", "N=1024", "--param", "STEP=4",
             "--block", "32", "--cover", "N/STEP"});
    const TunedVariant best =
        present(TuningResults::read(path() / "tuning.json")
                    .best(Device{}, Source::file(path() / "k.cu"), "fill", 1));
    CHECK(best.problem_size() == 1024);
    check_says(read("tuning.json"), {R"("grid":[8,1,1])"});
    check_error(ErrorCode::bad_request, {"a parameter in --cover"},
                [&] { static_cast<void>(best.cover(1024)); });
}

TEST_CASE_FIXTURE(SizesDesk, "a variant that would run off a buffer is reported as that") {
    const nlohmann::json verdicts =
        json(0, {"tune", "k.cu", "fill", "zeros:N", "N", "--size", "N=64", "--param", "STEP=1,2"})
            .at("searches")
            .at(0)
            .at("verdicts");
    CHECK(verdicts.at("right") == 1);
    CHECK(verdicts.at("out-of-bounds") == 1);
}

// That driver stores a value for each thread of a block of 64 or more.
TEST_CASE_FIXTURE(SizesDesk, "a plain kernel is the reference for run and tune") {
    const Words stores{"RECORDING_DRIVER_STORES=1"};
    const Words fill{"k.cu", "fill", "zeros:256", "256"};
    const Words with_plain = fill + Words{"--expect-kernel", "plain::first"};
    check_says(must(0, Words{"run"} + with_plain, stores),
               {"x matches the kernel plain::first in 256 values"});
    check_says(must(1, Words{"run"} + with_plain + Words{"--block", "32"}, stores),
               {"differs from the kernel plain::first", "is 0, not 1"});
    must(0, Words{"run"} + with_plain + Words{"--block", "32", "--expect-block", "32"}, stores);

    write("plain:.cu", "__global__ void elsewhere(float* x, int n) {}");
    const nlohmann::json search =
        json(0,
             Words{"tune"} + fill +
                 Words{"--expect-kernel", "plain:.cu:elsewhere", "--blocks", "32,64"},
             stores)
            .at("searches")
            .at(0);
    CHECK(search.at("verdicts").at("wrong") == 1);
    CHECK(search.at("best").at("values").at("block") == "64");

    const auto refusal = [&](const Words& flags) {
        return gantry(Words{"run"} + fill + flags + Words{"--dry-run"}).err;
    };
    check_says(refusal({"--expect-kernel", "other"}), {"it must take the same parameters"});
    check_says(refusal({"--expect-kernel", "by_block", "--expect-grid", "2"}),
               {"--expect-grid", "writes x[256]"});
    check_says(gantry(Words{"run"} + with_plain + Words{"--expect-block", "128"},
                      {"RECORDING_DRIVER_FAULTING_BLOCK=128"})
                   .err,
               {"the kernel plain::first cannot be the reference: the kernel faulted"});
}

}  // namespace gantry::test
