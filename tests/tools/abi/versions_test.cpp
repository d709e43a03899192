#include "ptx/text/characters.hpp"
#include "tests/tools/abi/abi.hpp"

namespace gantry::test {
namespace {

struct Cases {
    Cases() {
        std::filesystem::copy(case_file("abi"), folder.path(),
                              std::filesystem::copy_options::recursive);
    }

    void edit(const std::string& file, std::string_view from, std::string_view to) const {
        const std::string text = contents_of(folder.path() / file);
        REQUIRE(text.find(from) != std::string::npos);
        folder.write(file, detail::replaced(text, from, to));
    }

    [[nodiscard]] Outcome check(const std::string& lock) const {
        return abi_in(folder.path(), {"check", lock});
    }

    TempFolder folder;
};

}  // namespace

TEST_CASE("the first format's lock passes its check and says what an update would add") {
    const Cases cases;
    const Outcome outcome = cases.check("format-1.lock");
    CHECK(outcome.status == 0);
    CHECK(outcome.out == "No change in 5 kernels and 3 variables, for sm_80, sm_90.\n");
    check_says(outcome.err, {"has version 1", "gantry abi check --update format-1.lock"});

    must_pass(cases.folder.path(), {"check", "--update", "format-1.lock"});
    CHECK(cases.check("format-1.lock").err.empty());
    cases.edit("include/scene.cuh", "flat, smooth", "smooth, flat");
    CHECK(cases.check("format-1.lock").status == 1);
}

TEST_CASE("the second format's lock passes its check and is written again byte for byte") {
    const Cases cases;
    CHECK(cases.check("format-2.lock").out ==
          "No change in 3 kernels and 1 variable, for sm_75, sm_90.\n");
    CHECK(must_pass(cases.folder.path(), {"lock", "cluster.cu", "-o", "-"}) ==
          contents_of(case_file("abi/format-2.lock")));
}

TEST_CASE("a source that the first release locked passes until it changes") {
    const Cases cases;
    must_pass(cases.folder.path(), {"check", "released.lock"});
    cases.edit("released.cu", "std::uint64_t count", "std::int64_t count");
    const Outcome changed = cases.check("released.lock");
    CHECK(changed.status == 1);
    check_says(changed.out, {"BREAK: parameter count changed", "1 break"});
}

TEST_CASE("a lock that the first release made in part passes and an update completes it") {
    const Cases cases;
    check_says(must_pass(cases.folder.path(), {"check", "partial.lock"}),
               {"clear<float>", "it is new"});
    must_pass(cases.folder.path(), {"check", "--update", "partial.lock"});
    cases.edit("partial.cu", "int blocks", "float blocks");
    check_says(cases.check("partial.lock").out, {"(sm_90)", "BREAK: parameter blocks"});
}

TEST_CASE("a lock that lists a table of cuRAND's checks clean") {
    const TempFolder folder;
    const std::string kernel = "__global__ void k() {}\n";
    folder.write("k.cu", "__device__ int stand_in;\n" + kernel);
    must_pass(folder.path(), {"lock", "k.cu", "-o", "k.lock"});
    folder.write("k.lock",
                 detail::replaced(contents_of(folder.path() / "k.lock"), "stand_in", "mrg32k3aM1"));
    folder.write("k.cu", kernel);
    check_says(must_pass(folder.path(), {"check", "k.lock"}), {"No change"});
}

}  // namespace gantry::test
