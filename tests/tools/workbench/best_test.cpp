#include "launcher/tuning/results.hpp"
#include "tests/launcher/recorded/fixture.hpp"
#include "tests/support/log.hpp"
#include "tests/tools/workbench/workbench.hpp"

/// What a host is given from the results of real searches.
namespace gantry::test {
namespace {

class Tuned : public Recorded, public Desk {
public:
    Tuned() : Desk{recording_driver} {
        write("k.cu", R"(#include <step.h>
#if WIDE
#include "wide.h"
#endif
__global__ void k(float* x) { *x += step; })");
        write("include/step.h", "constexpr int step = 1;\r\n");
        write("wide.h", "// wide");
    }

    void tune(const Words& flags) const {
        must(0, Words{"tune", "k.cu", "k", "zeros:1000", "-Iinclude"} + flags);
    }

    [[nodiscard]] std::optional<TunedVariant> best(CompileOptions options = {}) const {
        options.include_dirs.push_back(path() / "include");
        return TuningResults::read(path() / "tuning.json")
            .best(Device{}, Source::file(path() / "k.cu"), "k", 1000, options);
    }

    /// Or empty.
    [[nodiscard]] std::string best_block(const CompileOptions& options = {}) const {
        const auto variant = best(options);
        return variant ? variant->value("block") : "";
    }
};

}  // namespace

TEST_CASE_FIXTURE(Tuned, "a result is given only for the headers that it was measured with") {
    tune({"--blocks", "32"});
    CHECK(best_block() == "32");
    write("include/step.h", "constexpr int step = 2;");
    CHECK(best_block().empty());
    tune({"--blocks", "64"});
    CHECK(best_block() == "64");
    write("include/step.h", "nonsense");
    CHECK(best_block().empty());
    CHECK(best_block({.headers = {{"step.h", "constexpr int step = 1;\n"}, {"unused.h", ""}}}) ==
          "32");
    CHECK(best_block({.headers = {{"step.h", "constexpr int step = 3;"}}}).empty());
}

TEST_CASE_FIXTURE(Tuned, "a header that only the best variant reads counts too") {
    const Words search{"--param", "WIDE=0,1", "--block", "2048 - 2000 * WIDE"};
    tune(search);
    CHECK(present(best()).value("WIDE") == "1");
    write("wide.h", "// wider");
    CHECK_FALSE(best());
    tune(search);
    tune(search);
    CHECK(best());
    CHECK(detail::parse_tuning(read("tuning.json"), "results").searches.size() == 2);
}

TEST_CASE_FIXTURE(Tuned, "a variant is tried again once its own header is mended") {
    const Words search{"--param", "WIDE=0,1"};
    const auto searches = [&] { return detail::parse_tuning(read("tuning.json"), "r").searches; };
    write("wide.h", "nonsense");
    tune(search);
    tune(search);
    CHECK(searches().size() == 1);
    write("wide.h", "// mended");
    tune(search);
    CHECK(searches().back().variants.at(1).verdict == detail::Verdict::right);
}

TEST_CASE_FIXTURE(Tuned, "a result is given only for the options that it was measured with") {
    tune({"--blocks", "32"});
    CHECK(best_block({.fast_math = true}).empty());
    CHECK(best_block({.options = {"--fmad=false"}}).empty());
    CHECK(best_block({.options = {"-lineinfo", "-std=c++20"}}) == "32");
    tune({"--blocks", "64", "--nvrtc-option=-use_fast_math"});
    CHECK(best_block({.fast_math = true}) == "64");
    CHECK(best_block() == "32");
}

TEST_CASE_FIXTURE(Tuned, "a search of a capture suits the host that has its headers on disk") {
    // NOLINTBEGIN(concurrency-mt-unsafe)
    setenv("GANTRY_CAPTURE", "_Z1kPf", 1);
    setenv("GANTRY_CAPTURE_FILE", (path() / "k.capture").c_str(), 1);
    Device{}
        .load(Source::file(path() / "k.cu"), {.include_dirs = {path() / "include"}})
        .kernel("k")
        .launch({1, 32}, Device{}.allocate<float>(32));
    unsetenv("GANTRY_CAPTURE");
    unsetenv("GANTRY_CAPTURE_FILE");
    // NOLINTEND(concurrency-mt-unsafe)
    must(0, {"tune", "k.capture", "--blocks", "16"});
    CHECK(best_block() == "16");
    must(0, {"tune", "k.capture", "--param", "WIDE=0", "--blocks", "8"});
    CHECK(best_block() == "8");
    write("include/step.h", "constexpr int step = 2;");
    CHECK(best_block().empty());
}

TEST_CASE_FIXTURE(Tuned, "a whole search comes before a later one that was cut short") {
    tune({"--blocks", "32,64"});
    tune({"--blocks", "100..200", "--budget", "3"});
    CHECK(best_block() == "32");
    tune({"--blocks", "512"});
    CHECK(best_block() == "512");
}

TEST_CASE_FIXTURE(Tuned, "a search of version 1 goes on and learns its headers") {
    tune({"--blocks", "32"});
    const std::string whole = read("tuning.json");
    detail::TuningFile file = detail::parse_tuning(whole, "results");
    file.searches.at(0).compiled_with.reset();
    write("tuning.json", tuning_text(file));
    check_says(read("tuning.json"), {R"("version": 1)"});
    const CapturedLog log;
    CHECK(best_block().empty());
    CHECK(log.count("run its gantry tune command again") == 1);
    tune({"--blocks", "32"});
    CHECK(read("tuning.json") == whole);
    CHECK(best_block() == "32");
}

TEST_CASE_FIXTURE(Tuned, "a search of version 1 is found by the symbol that uint64_t gives") {
    const Source source =
        Source::file(write("w.cu", "#include <cstdint>\n__global__ void w(uint64_t* x) {}"));
    must(0, {"tune", "w.cu", "w", "zeros:9", "--blocks", "32"});
    detail::TuningFile file = detail::parse_tuning(read("tuning.json"), "results");
    detail::TuningSearch& search = file.searches.at(0);
    search.compiled_with.reset();
    search.kernel = search.variants.at(0).kernel = "_Z1wPy";
    const TuningResults results = TuningResults::read(write("old.json", tuning_text(file)));
    const Device gpu;
    const TunedVariant variant = present(results.best(gpu, source, "_Z1wPm", 9));
    CHECK(gpu.load(source, variant.options()).kernel(variant.kernel_name()).signature().name() ==
          "w");
    CHECK_FALSE(results.best(gpu, source, "_Z1wPl", 9));
    CHECK_FALSE(results.best(gpu, source, "_Z1wPm", 9, {.fast_math = true}));
}

TEST_CASE("tuning results of version 2 are read and written back whole") {
    const std::string text = contents_of(case_file("workbench/format-2.tuning.json"));
    const detail::TuningFile file = detail::parse_tuning(text, "golden");
    CHECK(tuning_text(file) == text);
    CHECK(present(file.searches.at(0).compiled_with).options == Words{"use_fast_math"});
    CHECK(present(file.searches.at(0).variants.at(1).headers).size() == 2);
    CHECK(file.searches.at(0).sizes.at("COLS") == 100);
    CHECK(file.searches.at(0).variants.at(2).verdict == detail::Verdict::out_of_bounds);
}

}  // namespace gantry::test
