#include "tests/tools/workbench/workbench.hpp"

#include <map>

/// An output's name may be mistyped, or be the first file of a shell's pattern.
namespace gantry::test {
namespace {

class OutputDesk : public Desk {
public:
    OutputDesk() : Desk{recording_driver} { write("k.cu", "__global__ void k(float* x) {}"); }

    /// By their kinds.
    [[nodiscard]] std::map<std::string, std::string> stored_files() const {
        return {{"a lock", must(0, {"abi", "lock", "k.cu", "-o", "-"})},
                {"tuning results", contents_of(case_file("workbench/format-1.tuning.json"))},
                {"a capture", contents_of(case_file("workbench/format-1.capture"))}};
    }

    void check_keeps(const std::string& file, const std::string& bytes, const Words& arguments,
                     const std::string& reason) const {
        write(file, bytes);
        const Words before = files();
        check_failure(gantry(arguments), 2, {file + reason, "left alone"});
        CHECK(read(file) == bytes);
        CHECK(files() == before);
    }
};

const char* const kept = "kept";

Words compile_to(const std::string& file) {
    return {"compile", "k.cu", "--arch", "sm_90", "-o", file};
}

Words header_to(const std::string& file) {
    return {"abi", "header", "k.cu", "-o", file};
}

Words lock_to(const std::string& file) {
    return {"abi", "lock", "k.cu", "-o", file};
}

Words selftest_to(const std::string& file) {
    return {"abi", "selftest", "--no-gpu", "--naive", "--arch", "sm_90", "--seed", "1", "-o", file};
}

Words tune_with(const std::string& flag, const std::string& file) {
    return {"tune", "k.cu", "k", "zeros:4", flag, file};
}

}  // namespace

TEST_CASE("no output takes the place of a stored file of another kind") {
    const OutputDesk desk;
    desk.must(0, lock_to("k.lock"));
    for (const auto& [kind, bytes] : desk.stored_files()) {
        std::vector<Words> commands{compile_to(kept),
                                    header_to(kept),
                                    selftest_to(kept),
                                    tune_with("--html", kept),
                                    tune_with("--csv", kept),
                                    {"abi", "check", "k.lock", "--junit", kept},
                                    {"run", "k.cu", "k", "out:kept:4"}};
        if (kind != "a lock") {
            commands.push_back(lock_to(kept));
        }
        if (kind != "tuning results") {
            commands.push_back(
                {"tune", "--merge", case_file("workbench/format-1.tuning.json"), "-o", kept});
        }
        for (const Words& command : commands) {
            desk.check_keeps(kept, bytes, command, " holds " + kind);
        }
    }
}

TEST_CASE("no output takes the place of code of another kind") {
    const OutputDesk desk;
    for (const Words& command :
         {compile_to("a.cu"), compile_to("a.cuh"), compile_to("a.c"), compile_to("a.so"),
          header_to("a.cu"), header_to("a.cc"), header_to("a.ptx"), lock_to("a.cxx"),
          lock_to("a.h"), selftest_to("a.h"), tune_with("-o", "a.cu"),
          tune_with("--csv", "a.cubin")}) {
        desk.check_keeps(command.back(), "// work", command, " is named as code");
    }
}

TEST_CASE("each output takes the place of an earlier one") {
    const OutputDesk desk;
    for (const Words& command :
         {compile_to("a.cubin"), compile_to("a.ptx"), compile_to("a.ltoir"), compile_to("a.o"),
          header_to("a.h"), header_to("a.hpp"), header_to("a.cuh"), lock_to("a.lock")}) {
        desk.must(0, command);
        const std::string first = desk.read(command.back());
        desk.write(command.back(), first + "\n");
        desk.must(0, command);
        CHECK(desk.read(command.back()) == first);
    }

    desk.write("a.cu", "// earlier");
    desk.must(1, selftest_to("a.cu"));
    check_says(desk.read("a.cu"), {"Shrunk from signature"});

    // An array may have any name.
    desk.write("matrix.c", "earlier");
    desk.must(0, {"run", "k.cu", "k", "out:matrix.c:4"});
    CHECK(desk.read("matrix.c").size() == 4 * sizeof(float));
}

}  // namespace gantry::test
