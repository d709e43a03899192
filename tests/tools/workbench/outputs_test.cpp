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
                {"a capture", contents_of(case_file("workbench/format-1.capture"))},
                {"an archive", "PK\3\4 and its members"},
                {"a NumPy array", "\x93NUMPY and its header"},
                {"a static library", "!<arch>\n"}};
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
                                    {"run", "k.cu", "k", "out:raw:kept:4"}};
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
         {compile_to("a.cu"), compile_to("a.cuh"), compile_to("a.c"), header_to("a.cu"),
          header_to("a.h"), header_to("a.cc"), lock_to("a.cxx"), lock_to("a.h"), selftest_to("a.h"),
          selftest_to("a.cu"), tune_with("-o", "a.cu")}) {
        desk.check_keeps(command.back(), "// work", command, " is named as code");
    }
    desk.check_keeps("empty.h", "", compile_to("empty.h"), " is named as code");
    desk.check_keeps("a.o", contents_of("/bin/true"), compile_to("a.o"), " holds a host object");
    const std::string ptx = desk.must(0, compile_to("-") + Words{"--emit", "ptx"});
    desk.check_keeps("a.ptx", ptx, header_to("a.ptx"), " holds compiled device code");
}

TEST_CASE("no output takes the place of a file that Gantry does not know") {
    const OutputDesk desk;
    desk.must(0, lock_to("k.lock"));
    for (const Words& command : {compile_to(kept),
                                 header_to(kept),
                                 lock_to(kept),
                                 selftest_to(kept),
                                 tune_with("-o", kept),
                                 tune_with("--html", kept),
                                 tune_with("--csv", kept),
                                 {"abi", "check", "k.lock", "--junit", kept},
                                 {"run", "k.cu", "k", "out:raw:kept:4"}}) {
        desk.check_keeps(kept, "name,mass\nproton,938\n", command, " is damaged, or is no ");
    }
    desk.check_keeps("a.npy", "my notes", {"run", "k.cu", "k", "out:a.npy:4"}, " is damaged");
}

TEST_CASE("an archive is not replaced by an array") {
    const OutputDesk desk;
    desk.write("a.npz", "PK\3\4 and its members");
    check_failure(desk.gantry({"run", "k.cu", "k", "out:a.npz:4"}), 2,
                  {"a.npz holds an archive, and is left alone"});
    desk.check_keeps("a.bin", desk.read("a.npz"), {"run", "k.cu", "k", "out:a.bin:4"},
                     " holds an archive");
    CHECK(desk.read("a.npz") == "PK\3\4 and its members");
}

TEST_CASE("a header is an input too") {
    const OutputDesk desk;
    desk.write("table.raw", "1, 2");
    desk.write("t.cu",
               "__global__ void k(float* x) { int t[] = {\n#include \"table.raw\"\n}; *x = *t; }");
    check_failure(desk.gantry({"run", "t.cu", "k", "out:table.raw:1"}), 2, {"also an input"});
}

TEST_CASE("gantry-embed takes the place of its own outputs alone") {
    const OutputDesk desk;
    const auto embed = [&](const Words& flags) {
        return run(Words{"/usr/bin/env", "-C", desk.path(), GANTRY_EMBED, "k.cu"} + flags);
    };
    const std::string lock = desk.must(0, lock_to("-"));
    for (const auto& [file, bytes] :
         {std::pair<std::string, std::string>{"main.cpp", "int main() {}"},
          {"k.lock", lock},
          {"Makefile", "all: \\\n  k.cu\n\tnvcc k.cu\n"}}) {
        desk.write(file, bytes);
        for (const Words& flags :
             {Words{"-o", file}, {"-o", file, "--symbol", "k"}, {"-o", "new", "--depfile", file}}) {
            check_failure(embed(flags), 2, {file, "left alone"});
            CHECK(desk.read(file) == bytes);
        }
    }
    check_failure(embed({"-o", "new", "--depfile", "./new"}), 2, {"two outputs"});
    for (int round = 0; round < 2; ++round) {
        CHECK(embed({"-o", "k.bundle"}).status == 0);
        CHECK(embed({"-o", "k.c", "--symbol", "k", "--depfile", "k.d"}).status == 0);
    }
}

TEST_CASE("a search leaves alone a lock that is named after its results") {
    const OutputDesk desk;
    desk.must(0, lock_to("kernels.lock"));
    const std::string lock = desk.read("kernels.lock");
    desk.must(0, tune_with("-o", "kernels"));
    CHECK(desk.files() == Words{"k.cu", "kernels", "kernels.lock"});
    CHECK(desk.read("kernels.lock") == lock);
}

TEST_CASE("a merge touches no results that it was not given") {
    const OutputDesk desk;
    const std::string golden = case_file("workbench/format-1.tuning.json");
    desk.must(0, {"tune", "--merge", golden, "--csv", "golden.csv"});
    CHECK(desk.files() == Words{"golden.csv", "k.cu"});

    desk.must(0, tune_with("--blocks", "32"));
    const std::string own = desk.read("tuning.json");
    desk.must(0, {"tune", "--merge", golden, "--csv", "again.csv"});
    CHECK(desk.read("again.csv") == desk.read("golden.csv"));
    check_failure(desk.gantry({"tune", "--merge", golden}), 2, {"-o tuning.json adds to it"});
    CHECK(desk.read("tuning.json") == own);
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

    desk.write("a.cu", "// Shrunk from signature 0");
    desk.must(1, selftest_to("a.cu"));
    check_says(desk.read("a.cu"), {"__global__"});

    // An array of characters looks like text.
    desk.write("letters", "sixteen letters.");
    desk.must(0, {"run", "k.cu", "k", "out:raw:letters:4"});
    desk.must(0, {"run", "k.cu", "k", "out:raw:letters:5"});
    CHECK(desk.read("letters") == std::string(5 * sizeof(float), '\0'));
}

TEST_CASE("a replaced file keeps its permissions and a link to it stays a link") {
    namespace fs = std::filesystem;
    const OutputDesk desk;
    desk.must(0, lock_to("k.lock"));
    for (const auto& [file, command] :
         {std::pair<std::string, Words>{"a.cubin", compile_to("a.cubin")},
          {"a.h", header_to("a.h")},
          {"a.lock", lock_to("a.lock")},
          {"a.xml", {"abi", "check", "k.lock", "--junit", "a.xml"}},
          {"a.json", tune_with("-o", "a.json")},
          {"a.csv", tune_with("--csv", "a.csv")},
          {"a.html", tune_with("--html", "a.html")},
          {"a.npy", {"run", "k.cu", "k", "out:a.npy:4"}}}) {
        CAPTURE(file);
        const fs::path real = desk.path() / ("real-" + file);
        fs::create_symlink(real.filename(), desk.path() / file);
        desk.must(0, command);
        fs::permissions(real, fs::perms{0640});
        desk.must(0, command);
        CHECK(fs::is_symlink(desk.path() / file));
        CHECK(fs::status(real).permissions() == fs::perms{0640});
    }
}

}  // namespace gantry::test
