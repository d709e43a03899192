#include <gantry/link.hpp>

#include "tests/compatibility/setting.hpp"
#include "tests/support/toolkit.hpp"

TEST_CASE("a program written against link.hpp works" *
          doctest::skip(!gantry::test::has_nvjitlink)) {
    const std::vector<std::byte> lto_ir = gantry::compile_lto_ir(
        gantry::Source::text("__device__ int one() { return 1; }"), {.arch = "sm_90"});
    const gantry::LinkInput user{
        gantry::Source::text("__device__ int one(); __global__ void k(int* x) { *x = one(); }"),
        {}};
    const gantry::LinkOptions options{.arch = "sm_90",
                                      .lto = true,
                                      .options = {"-lineinfo"},
                                      .time_limit = std::chrono::minutes{5},
                                      .use_cache = false};
    CHECK(gantry::link({user, gantry::LinkInput::from_bytes(lto_ir, "one")}, options)
              .kernels()
              .size() == 1);
    CHECK_THROWS(static_cast<void>(gantry::LinkInput::read("")));
}
