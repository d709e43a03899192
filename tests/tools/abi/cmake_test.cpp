#include "tests/support/toolkit.hpp"
#include "tests/tools/abi/abi.hpp"

namespace gantry::test {

TEST_CASE("gantry_add_abi_test fails an outside project's tests until its update is built") {
    const TempFolder folder;
    const auto source = folder.path() / "my project";
    const auto build = folder.path() / "build";
    const auto set_kernel = [&](const char* params) {
        folder.write("my project/k.ptx", ptx_with(ptx_kernel("k", params)));
    };
    set_kernel(".param .u32 n");
    must_pass(source, {"lock", "k.ptx", "-o", "k.lock"});
    folder.write("my project/CMakeLists.txt",
                 fmt::format(R"(cmake_minimum_required(VERSION 3.25)
project(outside NONE)
enable_testing()
include("{}")
gantry_add_abi_test(NAME kernel-abi LOCK k.lock JUNIT abi.xml)
gantry_add_abi_test(NAME built-abi LOCK k.lock FILE k.ptx)
)",
                             project_file("tools/cmake/AbiTest.cmake").string()));
    must_run({GANTRY_CMAKE, "-S", source, "-B", build, "-G", GANTRY_CMAKE_GENERATOR,
              fmt::format("-DGANTRY_EXECUTABLE={}", GANTRY_CLI)});
    const auto test = [&] {
        return run({GANTRY_CTEST, "--test-dir", build, "--output-on-failure"}).out;
    };
    check_says(test(), {"100% tests passed", "out of 2"});

    set_kernel(".param .f32 n");
    check_says(test(), {"2 tests failed out of 2", "BREAK: parameter n changed"});
    check_says(contents_of(build / "abi.xml"), {R"(failures="1")"});

    must_run({GANTRY_CMAKE, "--build", build, "--target", "kernel-abi-update"});
    check_says(test(), {"100% tests passed", "out of 2"});
}

}  // namespace gantry::test
