#include "tests/tools/workbench/workbench.hpp"

#include <sstream>

namespace gantry::test {
namespace {

Words basic_case(const Words& arguments) {
    return Words{"run", case_file("bounds/basic.cu")} + arguments;
}

Words split_at(char separator, const std::string& text) {
    Words words;
    std::istringstream in{text};
    for (std::string word; std::getline(in, word, separator);) {
        words.push_back(word);
    }
    return words;
}

void check_cases(const std::string& name, std::size_t count) {
    const Desk desk;
    const Words lines = split_at('\n', contents_of(case_file("bounds/" + name + ".tsv")));
    REQUIRE(lines.size() == count + 1);
    for (const std::string& line : std::span{lines}.subspan(1)) {
        INFO(line);
        const Words fields = split_at('\t', line);
        const bool is_wrong = fields.at(0) == "wrong";
        const Outcome outcome =
            desk.gantry(Words{"run", case_file("bounds/" + name + ".cu"), fields.at(1), "--dry-run",
                              "--json", "--arch", "sm_90"} +
                        split_at(' ', fields.at(2)));
        CHECK_MESSAGE(outcome.status == (is_wrong ? 1 : 0), outcome.err);
        CHECK((count_in(outcome.out, R"("outside")") != 0) == is_wrong);
    }
}

}  // namespace

TEST_CASE("a dry run refuses each wrong launch, and no right one, of the basic kernels") {
    check_cases("basic", 39);
}

TEST_CASE("a dry run refuses each wrong launch, and no right one, of image and stencil kernels") {
    check_cases("image", 52);
    check_cases("stencil", 54);
}

TEST_CASE(
    "a dry run refuses each wrong launch, and no right one, of algebra and learning kernels") {
    check_cases("algebra", 55);
    check_cases("learning", 54);
}

TEST_CASE("a dry run refuses each wrong launch, and no right one, of parallel primitives") {
    check_cases("primitives", 49);
    check_cases("cub", 22);
}

TEST_CASE("a dry run passes the right launches that look wrong") {
    check_cases("traps", 63);
}

TEST_CASE("a run's JSON has the verdicts when it is refused") {
    const Desk desk;
    const Words line = basic_case({"gather", "zeros:1", "zeros:900", "zeros:1000", "1000"});
    const auto json = desk.json(1, line + Words{"--dry-run"});
    CHECK(json.at("bounds") == nlohmann::json::parse(R"([
        {"name": "table", "verdict": "unknown"}, {"name": "index", "verdict": "outside"},
        {"name": "out", "verdict": "inside"}])"));
    CHECK(json.at("verdict") == "out-of-bounds");
    check_says(json.at("message"), {"argument 2 (index) has 900 ints", "at basic.cu:"});
    check_failure(desk.gantry(line), 1, {"argument 2 (index) has 900 ints"});
    check_says(
        desk.must(0, basic_case({"gather", "zeros:1", "zeros:9", "zeros:9", "9", "--dry-run"})),
        {"The bounds of table are unknown"});
}

TEST_CASE("where only PTX is known a parameter that is used as an address is a pointer") {
    const Desk desk;
    for (const char* file : {"k.ptx", "k.cubin"}) {
        desk.must(0, {"compile", case_file("bounds/basic.cu"), "-o", file});
    }
    const Words launch{"unguarded", "zeros:1000:f32", "--grid", "4", "--block", "256", "--dry-run"};
    CHECK(desk.json(1, Words{"run", "k.ptx"} + launch).at("bounds").dump() ==
          R"([{"name":"1","verdict":"outside"}])");
    CHECK(desk.json(0, Words{"run", "k.cubin"} + launch).at("bounds").dump() ==
          R"([{"name":"1","verdict":"unknown"}])");
}

TEST_CASE("a run counts the bytes that are touched") {
    const Desk desk{recording_driver};
    const auto bytes_of = [&](const Words& arguments) {
        return desk.json(0, basic_case(arguments) + Words{"--runs", "1"}).at("timing").at("bytes");
    };
    CHECK(bytes_of({"guarded", "zeros:1000", "2", "zeros:1000", "zeros:1000", "10"}) == 3 * 40);
    CHECK(bytes_of({"unguarded", "zeros:1000", "--grid", "1", "--block", "10"}) == 2 * 40);
    CHECK(bytes_of({"gather", "zeros:1000", "zeros:1000", "zeros:1000", "10"}) == 4000 + (2 * 40));
}

TEST_CASE("a search does not launch a variant that would overrun") {
    const Desk desk{recording_driver};
    desk.write("k.cu", "__global__ void k(const int* x) { if (x[AT] == 7) __trap(); }");
    const auto verdicts = desk.json(0, {"tune", "k.cu", "k", "zeros:4", "--param", "AT=4,3"})
                              .at("searches")[0]
                              .at("verdicts");
    CHECK(verdicts.at("right") == 1);
    CHECK(verdicts.at("out-of-bounds") == 1);
    check_says(desk.read("tuning.json"), {"x[4]"});
}

TEST_CASE("inspect tells what a kernel reads and writes") {
    const Desk desk;
    const auto inspect = [](const char* kernel) {
        return Words{"inspect", case_file("bounds/basic.cu"), "--accesses", "--kernel", kernel};
    };
    check_says(desk.must(0, inspect("gather")),
               {"table: read; unknown: ", "index: read, elements 0 to ", "out: written, elements"});
    check_says(desk.must(0, inspect("block_sums")), {"dynamic shared memory: read and written"});
    const auto accesses =
        desk.json(0, inspect("gather")).at("images")[0].at("kernels")[0].at("accesses");
    REQUIRE(accesses.size() == 3);
    CHECK(accesses[0].at("unknown").is_string());
    CHECK(accesses[2].at("name") == "out");
    CHECK(accesses[2].at("read") == false);
    CHECK(accesses[2].at("written") == true);
    CHECK(accesses[2].at("range").at("first") == "0");
    CHECK(accesses[2].at("unknown").is_null());

    desk.must(0, {"compile", case_file("bounds/basic.cu"), "-o", "k.cubin"});
    check_says(desk.must(0, {"inspect", "k.cubin", "--accesses"}), {"accesses: unknown: the PTX"});
}

}  // namespace gantry::test
