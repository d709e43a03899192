#include "tests/package/outside.hpp"

#include "tests/support/checks.hpp"
#include "tests/support/toolkit.hpp"

#include <gantry/device.hpp>

#include <fmt/core.h>

#include <cstdlib>

namespace gantry::test {

void skip_for_want_of(const std::string& what) {
    fmt::print(stderr, "skipped for want of {}\n", what);
    std::exit(77);  // NOLINT(concurrency-mt-unsafe)
}

void need_program(const std::string& name) {
    if (run({"/bin/sh", "-c", "command -v \"$0\"", name}).status != 0) {
        skip_for_want_of(name);
    }
}

std::filesystem::path installed(const TempFolder& folder, const std::string& name) {
    must_run({GANTRY_CMAKE, "--install", GANTRY_BINARY_DIR, "--prefix", folder.path() / "first"});
    rename(folder.path() / "first", folder.path() / name);
    return folder.path() / name;
}

std::string run_recorded(const std::filesystem::path& program) {
    const Outcome outcome = run({"/usr/bin/env", "-C", "/", program},
                                {"GANTRY_LIBCUDA=" RECORDING_DRIVER, "GANTRY_LOG=debug"});
    INFO(outcome.err);
    CHECK(outcome.status == 0);
    return outcome.out + outcome.err;
}

void check_readme_program(const std::filesystem::path& program) {
    check_says(run_recorded(program), {"vadd<<<", "N = 1000"});
    if (Device::count() != 0) {
        CHECK(run({program}).out == "7\n");
    }
}

void check_worker_is_from(const std::filesystem::path& prefix,
                          const std::filesystem::path& program) {
    check_says(run_recorded(program), {fmt::format("from {}/bin/gantry-worker", prefix.string())});
}

Outside::Outside(const std::string& lists) {
    write("CMakeLists.txt", lists);
    write("app.cpp", contents_of(project_file("tools/examples/vadd.cpp")));
}

void Outside::write(const std::string& name, const std::string& text) const {
    folder_.write("an app/" + name, text);
}

std::string Outside::build(const std::vector<std::string>& flags) const {
    std::vector<std::string> configure{GANTRY_CMAKE,
                                       "-S",
                                       folder_.path() / "an app",
                                       "-B",
                                       built(),
                                       "-G",
                                       GANTRY_CMAKE_GENERATOR,
                                       fmt::format("-DCMAKE_CXX_COMPILER={}", GANTRY_CXX)};
    configure.insert(configure.end(), flags.begin(), flags.end());
    must_run(configure);
    const Outcome outcome = run({GANTRY_CMAKE, "--build", built()});
    INFO(outcome.out, outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
}

}  // namespace gantry::test
