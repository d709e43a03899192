#include "ptx/types/enums.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/process.hpp"
#include "tests/support/toolkit.hpp"

#include <sstream>

namespace gantry::test {
namespace {

std::string enumerators_printed(const std::string& output) {
    std::string all;
    std::istringstream lines{output};
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("enum ")) {
            for (const auto& [name, value] : detail::enumerators_in(line)) {
                all += name + "=" + std::to_string(value) + " ";
            }
            all += "; ";
        }
    }
    return all;
}

/// Each member is "offset:size:name", as the C++ ABI lays out the structs in odd_structs.cpp.
void check_odd_structs(std::vector<std::string> compile) {
    const TempFolder folder;
    const std::filesystem::path library{GANTRY_SHARED};
    compile.insert(compile.end(), {"-std=c++20", "-I", project_file("include"),
                                   project_file("tests/headers/odd_structs.cpp"), "-L",
                                   library.parent_path(), "-lgantry", "-o", folder.path() / "odd"});
    must_run(compile);
    const Outcome outcome =
        run({folder.path() / "odd"}, {"LD_LIBRARY_PATH=" + library.parent_path().string()});
    CHECK(outcome.status == 0);
    check_says(outcome.out, {"Plain 0:4:rows 4:4:columns 8:8:weights\n",
                             "Derived 0:16:\n",
                             "Extended 0:16: 16:1: 18:1: 19:1: 24:8:\n",
                             "Tagged 0:4:rows\n",
                             "InTailPadding 0:4: 3:1:\n",
                             "AnonymousUnion 0:4: 4:4: 8:4:\n",
                             "AnonymousStruct 0:4: 4:4: 8:4:\n",
                             "UnnamedType 0:4:first 4:4:inner\n",
                             "1023:1: ?\n",
                             "BitFields 0:2:first ? ? 4:4:last bits 16+3 bits 21+9\n",
                             "BitFieldsOnBase 0:4: ? ? 4:4: 8:4: bits 26+3\n",
                             "Packed 0:1:",
                             " 1:4:",
                             "Qualified 0:8:data 8:4:fixed 12:4:cached\n",
                             "NoDefault unread\n",
                             "NeedsValue 0:4: 4:4: 8:4:\n",
                             "HasDefaults 0:4: 4:4: 8:4:\n",
                             "HoldsGreedy 0:4:first 4:4:second 8:8:last\n",
                             "Nested<int> 0:8:deeper 8:8:pair 16:8:array 24:8:call 32:8:member\n",
                             "LikeTuple 0:4: 4:4:\n",
                             "63:1:h7\n",
                             "63:1: 64:4:\n",
                             "Large 0:400000:table 400000:4:last\n",
                             "Private 0:4:rows_ 4:4:scale_\n"});
    CHECK(enumerators_printed(outcome.out) ==
          "no=0 yes=1 ; off=0 on=1 ; space=32 at=64 none=-1 ; ; first=2 large=1073741824 ; here=7 "
          "; ");
}

void check_odd_structs_with(const std::string& compiler, const std::string& level) {
    check_odd_structs({compiler, level, "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"});
}

TEST_CASE("odd structs compile and show their members with the build's compiler") {
    check_odd_structs_with(GANTRY_CXX, "-O0");
    check_odd_structs_with(GANTRY_CXX, "-O3");
}

TEST_CASE("odd structs compile and show their members with clang" * doctest::skip(!has_clang)) {
    check_odd_structs_with(GANTRY_CLANG, "-O2");
}

TEST_CASE("odd structs compile and show their members with nvcc" * doctest::skip(!has_nvcc)) {
    check_odd_structs(
        {GANTRY_NVCC, "-x", "cu", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"});
}

}  // namespace
}  // namespace gantry::test
