#include "tests/support/checks.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/process.hpp"

#include <doctest/doctest.h>

namespace gantry::test {

TEST_CASE("the selftest finds that the driver and the kernels agree with the packer") {
    require_gpu();
    const TempFolder folder;
    const Outcome outcome = run({GANTRY_CLI, "abi", "selftest", "--count", "500", "--seed", "6",
                                 "-o", folder.path() / "failure.cu"});
    CHECK_MESSAGE(outcome.status == 0, (outcome.out + outcome.err));
    check_says(outcome.out, {"the driver with the cubin: 500 signatures",
                             "what each kernel saw with what was sent: 500 signatures"});
}

}  // namespace gantry::test
