#include "tests/support/toolkit.hpp"
#include "tests/tools/workbench/workbench.hpp"
#include "tools/workbench/tune/reports.hpp"

#include <unistd.h>

#include <csignal>
#include <map>

/// With the recording driver, so that every variant which runs is right and takes 1 ms.
namespace gantry::test {
namespace {

class TuneDesk : public Desk {
public:
    TuneDesk() : Desk{recording_driver} {
        write("k.cu", R"(
#ifndef ITEMS
#define ITEMS 1
#endif
static_assert(ITEMS != 3, "no <threes> here");
template <class T, int UNROLL> __global__ void scale(T* x) { x[0] *= UNROLL * ITEMS; }
__global__ void plain(float* x) {})");
    }

    [[nodiscard]] nlohmann::json searches(const char* file = "tuning.json") const {
        return nlohmann::json::parse(read(file)).at("searches");
    }

    /// By its values, such as `1 64 `.
    [[nodiscard]] std::map<std::string, std::string> verdicts(
        const char* file = "tuning.json") const {
        std::map<std::string, std::string> all;
        const nlohmann::json search = searches(file).back();
        for (const auto& variant : search.at("variants")) {
            std::string key;
            for (const auto& value : variant.at("values")) {
                key += value.get<std::string>() + " ";
            }
            CHECK(all.emplace(key, variant.at("verdict")).second);
        }
        return all;
    }
};

Words plain_search() {
    return {"tune", "k.cu", "plain", "zeros:1000"};
}

}  // namespace

TEST_CASE("a variant that does not compile or launch or faults or hangs is recorded and passed") {
    const TuneDesk desk;
    const Outcome outcome =
        desk.gantry(plain_search() + Words{"--param", "ITEMS=3,1", "--blocks", "64,96,2048,128",
                                           "--timeout", "0.3"},
                    {"RECORDING_DRIVER_FAULTING_BLOCK=64", "RECORDING_DRIVER_HANGING_BLOCK=96"});
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    check_says(outcome.err, {"against those of ITEMS=1 block=128", "] 4 of 8, 0:0", " left"});
    check_says(outcome.out, {"8 of 8 variants tried", "4 not-compiled", "no <threes> here"});
    const auto verdicts = desk.verdicts();
    CHECK(verdicts.at("3 128 ") == "not-compiled");
    CHECK(verdicts.at("1 64 ") == "faulted");
    CHECK(verdicts.at("1 96 ") == "hung");
    CHECK(verdicts.at("1 2048 ") == "not-launched");
    CHECK(verdicts.at("1 128 ") == "right");
}

TEST_CASE("a wrong variant has no time and a search with no right one fails") {
    const TuneDesk desk;
    desk.write("ones.raw", raw_bytes(std::vector<float>(1000, 1)));
    const auto summary =
        desk.json(1, plain_search() + Words{"--expect", "ones.raw"}).at("searches")[0];
    CHECK(summary.at("verdicts").at("wrong") == 6);
    CHECK(summary.at("best").is_null());
    CHECK_FALSE(desk.searches()[0].at("variants")[0].contains("median_us"));
}

TEST_CASE("a variant with nothing to do is not the fastest") {
    const TuneDesk desk;
    desk.must(1, plain_search() + Words{"--cover", "0", "--blocks", "32"});
    CHECK(desk.verdicts().at("32 ") == "not-launched");
}

TEST_CASE("a variant that writes nothing is neither ranked nor the reference") {
    const TuneDesk desk;
    const Words search{"tune", "k.cu", "plain", "out:x.npy:128", "--blocks", "32,64,128"};
    check_failure(desk.gantry(search), 1, {"it wrote nothing to its outputs"});
    for (const std::string value : {"1", "0"}) {
        desk.must(0, search + Words{"-o", value}, {"RECORDING_DRIVER_STORES=" + value});
        CHECK(desk.verdicts(value.c_str()) ==
              std::map<std::string, std::string>{
                  {"32 ", "wrong"}, {"64 ", "right"}, {"128 ", "right"}});
    }
    check_says(desk.gantry(search + Words{"--grid", "1"}, {"RECORDING_DRIVER_STORES=1"}).err,
               {"left 64 of the 128 values of x unwritten"});
}

TEST_CASE("a search with no named output ends if its reference changes nothing and another does") {
    const TuneDesk desk;
    check_failure(desk.gantry({"tune", "k.cu", "plain", "zeros:128", "--blocks", "32,64"},
                              {"RECORDING_DRIVER_STORES=1"}),
                  1, {"the reference changes no buffer and block=64 does"});
    CHECK(desk.searches().empty());
}

TEST_CASE("the summary says why a variant was not launched") {
    const TuneDesk desk;
    const std::string name(700, 'k');
    desk.write("long.cu", "__global__ void " + name + "(T* x) {}");
    check_says(desk.must(0, {"tune", "long.cu", name, "zeros:8", "--param", "T=float,int"}),
               {"1 not-launched, such as T=int", "argument 1 (x) was made for another type"});
}

TEST_CASE("template arguments and constraints and expressions shape a search") {
    const TuneDesk desk;
    desk.must(
        0, {"tune", "k.cu", "scale<T, UNROLL>", "zeros:1000", "--param", "T=float,int", "--param",
            "UNROLL=1..4*2", "--blocks", "16x4", "--where", "UNROLL * block <= 128", "--where",
            "T == float || UNROLL == 1", "--per-thread", "UNROLL", "--shared", "4 * block_x"});
    CHECK(desk.verdicts() == std::map<std::string, std::string>{{"float 1 16x4 ", "right"},
                                                                {"float 2 16x4 ", "right"},
                                                                {"int 1 16x4 ", "not-launched"}});
    const auto variants = desk.searches()[0].at("variants");
    CHECK(variants[1].at("kernel") == "scale<float, 2>");
    CHECK(variants[1].at("grid")[0] == 32);
    CHECK(variants[1].at("shared_bytes") == 64);
    check_says(variants[2].at("message"), {"argument 1 (x) was made for another type"});
}

TEST_CASE("a budget tries a seeded sample and a larger one adds to it") {
    const TuneDesk desk;
    const Words search = plain_search() + Words{"--blocks", "1..200", "--runs", "1", "--budget"};
    desk.must(0, search + Words{"5"});
    const auto few = desk.verdicts();
    CHECK(few.size() == 5);
    check_says(desk.gantry(search + Words{"8"}).err, {"3 of 3"});
    CHECK(std::ranges::includes(desk.verdicts(), few));
    desk.must(0, search + Words{"5", "--seed", "1", "-o", "other.json"});
    CHECK(desk.verdicts("other.json") != few);
    desk.must(0, search + Words{"200", "--budget-seconds", "0.001", "-o", "quick.json"});
    CHECK(desk.verdicts("quick.json").size() < 200);
}

TEST_CASE("an interrupted or killed search resumes with nothing lost") {
    for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
        const TuneDesk desk;
        const Words search = plain_search() + Words{"--timeout", "100"};
        Background first = desk.start(search, {"RECORDING_DRIVER_HANGING_BLOCK=256"});
        REQUIRE(comes_true([&] { return count_in(first.err(), "3 of 6") == 1; }));
        first.signal(signal);
        CHECK(count_in(first.wait().err, "the same command goes on") ==
              (signal == SIGKILL ? 0 : 1));
        CHECK(desk.verdicts().size() == 3);
        check_says(desk.gantry(search).err, {"3 of 3"});
        CHECK(desk.verdicts().size() == 6);
        CHECK(desk.verdicts().at("256 ") == "right");
        CHECK(desk.files() == Words{"k.cu", "tuning.json"});
    }
}

TEST_CASE("a changed source or header or input starts a search beside the old one") {
    const TuneDesk desk;
    const Words search{"tune", "h.cu", "plain", "in:x.raw", "--blocks", "32"};
    std::size_t count = 0;
    desk.write("h.cu", "#include \"k.cu\"\n");
    desk.write("x.raw", "1234");
    for (const auto& [file, more] :
         {std::pair{"h.cu", ""}, {"h.cu", "// a\n"}, {"k.cu", "// b\n"}, {"x.raw", "5678"}}) {
        desk.write(file, desk.read(file) + more);
        desk.must(0, search);
        desk.must(0, search);
        CHECK(desk.searches().size() == ++count);
    }
}

TEST_CASE("a header that is edited during a search ends it") {
    const TuneDesk desk;
    desk.write("h.cu", "#include \"k.cu\"\n");
    Background search =
        desk.start({"tune", "h.cu", "plain", "zeros:1", "--param", "N=1..1000", "--jobs", "1"});
    REQUIRE(comes_true([&] { return std::filesystem::exists(desk.path() / "tuning.json"); }));
    std::filesystem::rename(desk.write("new", desk.read("k.cu") + "\n"), desk.path() / "k.cu");
    check_failure(search.wait(), 2, {"k.cu has changed during the search"});
    CHECK_FALSE(desk.verdicts().empty());
}

TEST_CASE("a bad search is refused and leaves the results alone") {
    const TuneDesk desk;
    const auto refused = [&](const Words& flags, Phrases phrases) {
        check_failure(desk.gantry(plain_search() + flags), 2, phrases);
    };
    refused({"--param", "A"}, {"NAME=VALUES"});
    refused({"--param", "A=1,1"}, {"the value 1 twice"});
    refused({"--param", "A=8..1"}, {"not a rising range"});
    refused({"--param", "A=1..99999999999"}, {"more than 10000 values"});
    refused({"--param", "A=1..1000", "--param", "B=1..1000"}, {"more than 500000 variants"});
    refused({"--param", "A=1", "-DA=2"}, {"given twice"});
    refused({"--cover", "1000 / block"}, {"--per-thread"});
    refused({"--blocks", "big"}, {"no block such as"});
    refused({"--where", "block > 5000"}, {"no variant meets"});
    refused({"--where", "blok > 5"}, {"'blok'", "block, block_x"});
    refused({"--param", "ITEMS=3"}, {"no <threes> here"});
    refused({"--html", "no/report.html"}, {"cannot write"});
    refused({"--csv", "k.cu"}, {"k.cu"});
    desk.write("tuning.json", R"({"format": "gantry-tuning", "version": 3})");
    refused({}, {"newer Gantry"});
    desk.write("tuning.json", R"({"name": "another program's"})");
    refused({}, {"is damaged, or is no tuning file"});
    CHECK(desk.read("tuning.json") == R"({"name": "another program's"})");
    CHECK(desk.files() == Words{"k.cu", "tuning.json"});
}

TEST_CASE("the ranks of mpirun share a search and its results" * doctest::skip(!has_mpirun)) {
    const TuneDesk desk;
    const Outcome outcome =
        run(Words{GANTRY_MPIRUN, "--allow-run-as-root", "--oversubscribe", "-np", "3"} +
                desk.command(plain_search() + Words{"--blocks", "1..30", "--csv", "all.csv"}),
            {recording_driver});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    check_says(outcome.err, {"rank 0: [", "rank 1: [", "rank 2: [", "10 of 10"});
    CHECK(count_in(outcome.out, "30 of 30 variants tried") == 1);
    CHECK(count_in(outcome.out + outcome.err, "\x1b") == 0);
    CHECK(desk.verdicts().size() == 30);
    CHECK(count_in(desk.read("all.csv"), ",right,") == 30);
    CHECK(desk.files() == Words{"all.csv", "k.cu", "tuning.json"});
}

TEST_CASE("each task of a Slurm step takes its own share and GPU and the files merge") {
    const TuneDesk desk;
    for (const std::string rank : {"0", "1"}) {
        desk.must(0, plain_search() + Words{"--blocks", "32,64,2048,4096", "-o", rank + ".json"},
                  {"SLURM_PROCID=" + rank, "SLURM_LOCALID=" + rank, "SLURM_STEP_NUM_TASKS=2"});
        CHECK(desk.verdicts((rank + ".json").c_str()).size() == 2);
    }
    check_says(desk.read("1.json"), {"on device 1"});
    check_says(desk.must(0, {"tune", "--merge", "0.json", "1.json", "0.json"}),
               {"4 of 4 variants tried"});
    CHECK(desk.searches().size() == 1);
    // The script of a batch job is one process, whatever it was allotted.
    desk.must(0, plain_search() + Words{"-o", "batch.json"}, {"SLURM_PROCID=0", "SLURM_NTASKS=2"});
    CHECK(desk.verdicts("batch.json").size() == 6);
}

TEST_CASE("a search from a shell that has inherited Slurm's variables tries every variant") {
    const TuneDesk desk;
    const Words step{"SLURM_PROCID=0", "SLURM_LOCALID=0", "SLURM_STEP_NUM_TASKS=3"};
    const Words shell = step + Words{"SLURM_TASK_PID=" + std::to_string(getpid())};
    check_says(desk.must(0, plain_search(), shell), {"6 of 6 variants tried"});
    desk.must(0, plain_search() + Words{"-o", "pmi.json"},
              shell + Words{"PMI_RANK=0", "PMI_SIZE=3"});
    CHECK(desk.verdicts("pmi.json").size() == 6);

    // As srun starts it from that shell.
    const Outcome task = run(Words{"sh", "-c", R"(SLURM_TASK_PID=$$ exec "$@")", "sh"} +
                                 desk.command(plain_search() + Words{"-o", "task.json"}),
                             shell + Words{recording_driver, "SLURM_PTY_PORT=1"});
    CHECK(task.status == 0);
    CHECK(desk.verdicts("task.json").size() == 2);
}

TEST_CASE("users' text stays text in the reports") {
    const Desk desk;
    desk.must(0, {"tune", "--merge", case_file("workbench/format-1.tuning.json"), "--html",
                  "r.html", "--csv", "r.csv"});
    const std::string html = desk.read("r.html");
    check_says(html, {"<h2>scale&lt;T, UNROLL&gt;</h2>",
                      "&lt;script&gt;alert(&quot;1&quot;)&lt;/script&gt;",
                      "<figcaption>UNROLL</figcaption>"});
    CHECK(count_in(html, "<script") == 0);
    CHECK(count_in(html, "http") == 1);              // http-equiv
    CHECK(count_in(html, "<svg") == 4 + 1 + 1 + 1);  // the last is for its sizes
    check_says(desk.read("r.csv"),
               {R"(1,"scale<T, UNROLL>",'=scale.cu,)", R"("'@SUM(1) ""a"",)", ",-1,"});
}

TEST_CASE("a formula after a line feed or blanks is text in a table") {
    for (const std::string start : {"\n", " \n ", "\r\n", "\f", "  "}) {
        const detail::TuningFile file{
            {{.variants = {{.verdict = detail::Verdict::wrong, .message = start + "=1+1"}}}}};
        check_says(workbench::csv_report(file), {"'" + start + "=1+1"});
    }
}

}  // namespace gantry::test
