#include "tests/support/files.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/process.hpp"

namespace gantry::test {
namespace {

TEST_CASE("the demo launches and verifies every kernel") {
    const Device gpu = require_gpu(1);
    const Outcome outcome = run({GANTRY_CLI, "demo"});
    CHECK(outcome.status == 0);
    check_says(outcome.out, {"Launch on " + gpu.name(), "64 MiB of text       matches the CPU"});
}

TEST_CASE("doctor and inspect see the GPU") {
    const Device gpu = require_gpu();
    check_says(run({GANTRY_CLI, "doctor"}).out, {"device 0  ok", gpu.name(), "ran a kernel"});
    check_says(run({GANTRY_CLI, "inspect", case_file("layout/names.cu")}).out,
               {"compiled for " + gpu.arch()});
}

}  // namespace
}  // namespace gantry::test
