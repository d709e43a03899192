#include "tests/tools/check/expectations.hpp"

namespace gantry::test {
namespace {

std::string line_with(std::string_view code) {
    const std::string source = contents_of(case_file("check/app.cu"));
    return std::to_string(1 + count_in(source.substr(0, source.find(code)), "\n"));
}

}  // namespace

void check_found(const CheckDesk& desk, const Mistake& mistake) {
    const Checked checked = desk.steps(mistake.step, mistake.ways);
    INFO(std::string{mistake.step}, ": ", checked.err);
    CHECK(checked.status == 1);
    CHECK(checked.kinds() == Words{mistake.kind});
    CHECK(checked.report.at("wrong") == 1);
    check_says(checked.err, {mistake.words, "from foreign::Gpu::", " at gpu."});
    CHECK(checked.err.find("gantry::") == std::string::npos);
}

void check_each_mistake(const CheckDesk& desk) {
    const std::vector<Mistake> mistakes{
        {"unpadded",
         "block_size",
         "launch 1 of vadd(const float*, float, const float*, float*, int), from",
         {"extra"}},
        {"unpadded",
         "block_size",
         "\n  the parameter block has 32 bytes, but the kernel reads 36\n  it fits the arguments "
         "with no padding: 4 bytes are missing after argument 2\n1 of 1 launches is wrong\n",
         {"extra"}},
        {"tail-padded", "block_size", "padded at its end", {"extra"}},
        {"one-missing", "block_size", "it ends before argument 2", {"extra"}},
        {"cut-struct", "block_size", "it has 16 of the 24 bytes of argument 1", {"extra"}},
        {"overrun", "overrun", "argument 3 has 999 floats, but the kernel reads element 999"},
        {"overrun-after-reuse", "overrun", "has 400 bytes"},
        {"null", "null_pointer", "argument 1 is null"},
        {"freed", "freed_pointer", "it may have been freed"},
        {"misaligned", "misaligned", "no multiple of 4"},
        {"freed-member", "freed_pointer", "argument 1 has [byte 0] pointing to"},
        {"short-shared", "overrun", "dynamic shared memory has 32 bytes"},
        {"much-shared", "shape", "the kernel's limit is 49152; cudaFuncSetAttribute raises"},
        {"many-threads", "shape", "the block is 2048 x 1 x 1"},
        {"overrun-in-order", "overrun", "has 400 bytes"},
        {"freed-in-order", "freed_pointer", "it may have been freed"},
        {"overrun-graph-memory", "overrun", "has 400 bytes"},
        {"spoilt-node", "overrun", "with argument 2 = 101"},
        {"spoilt-graph", "overrun", "with argument 2 = 101"},
        {"freed-between-replays", "freed_pointer", "launch 2 of fill"},
    };
    for (const Mistake& mistake : mistakes) {
        check_found(desk, mistake);
    }
}

void check_each_way(const CheckDesk& desk, const std::vector<Words>& more) {
    std::vector<Words> all{{"dlsym"},
                           {"per-thread"},
                           {"file"},
                           {"library"},
                           {"library", "preserved"},
                           {"kernel-function"},
                           {"library-module"},
                           {"extra"},
                           {"ex"},
                           {"cooperative"},
                           {"grid"},
                           {"captured"},
                           {"captured", "library"},
                           {"node"},
                           {"node", "library"},
                           {"child"}};
    all.insert(all.end(), more.begin(), more.end());
    for (const Words& ways : all) {
        const Checked checked = desk.steps("right,overrun", ways);
        INFO(ways.front(), " ", ways.back(), ": ", checked.err);
        CHECK(checked.kinds() == Words{"overrun"});
        check_says(checked.err, {"launch 2 of vadd", "argument 3 has 999 floats",
                                 "1 of 2 launches is wrong\nbounds were proved for 1\n"});
    }
}

void check_right_programs(const CheckDesk& desk) {
    for (const char* step :
         {"right", "unused-freed", "unused-member", "nothing-to-do", "no-blocks", "variable",
          "opaque", "reused-in-order", "graph-memory", "mended-node", "mended-graph"}) {
        const Checked checked = desk.steps(step, {"extra"});
        INFO(std::string{step}, ": ", checked.err);
        CHECK(checked.status == 0);
        CHECK(checked.kinds().empty());
        CHECK(checked.report.at("launches") == 1);
        CHECK(checked.report.at("notes").empty());
    }
    check_says(desk.steps("right,disabled-node").err, {"1 launch was seen, and none was found"});
    for (const char* step : {"used-if-data", "from-one", "gather-from-one"}) {
        const Checked checked = desk.steps(step);
        INFO(std::string{step}, ": ", checked.err);
        CHECK(checked.status == 0);
        CHECK(checked.report.at("findings").empty());
        CHECK(checked.report.at("proved") == 0);
    }
}

void check_runtime_mistakes(const CheckDesk& desk, const std::string& app) {
    const Checked right = desk.check({app});
    CHECK(right.status == 0);
    CHECK(right.out == "done\n");
    CHECK(right.err ==
          "2 launches were seen, and none was found wrong\nbounds were proved for 2\n");
    for (const auto& [mistake, kind] :
         {std::pair{"null", "null_pointer"}, std::pair{"freed", "freed_pointer"},
          std::pair{"misaligned", "misaligned"}, std::pair{"shape", "shape"}}) {
        const Checked checked = desk.check({app, mistake});
        CHECK_MESSAGE(checked.kinds() == Words{kind}, checked.err);
        check_says(checked.err, {"from main at app.cu:" + line_with("vadd<<<") + '\n'});
    }
    check_says(desk.check({app, "member"}).err,
               {"of shapes::clear<float>(shapes::Row<float>), from main at app.cu:" +
                    line_with("clear<<<") + '\n',
                "to 400 bytes up to the end of its allocation"});
}

}  // namespace gantry::test
