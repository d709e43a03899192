#include <gantry/kernel.hpp>

#include "tests/compatibility/setting.hpp"

#include <gantry/value.hpp>

TEST_CASE("a program written against kernel.hpp works") {
    const gantry::Kernel scale = some_kernel(some_gpu());
    scale.launch({1, 32}, nullptr, 2.0, 4);
    CHECK_THROWS(scale.strict().launch({1, 32}, nullptr, 2.0, 4));
    scale.launch_values({1, 32},
                        std::vector{gantry::Value{nullptr}, gantry::Value{2}, gantry::Value{4}});
    scale.launch_packed({1, 32}, std::vector<std::byte>(scale.signature().param_bytes()));
    const gantry::Occupancy fits = scale.occupancy({1, 32});
    CHECK(fits.block_threads == 32);
    CHECK(fits.blocks >= fits.blocks_per_multiprocessor);
    CHECK(fits.fraction > 0);
    CHECK(scale.max_shared_bytes() > 0);
    CHECK(scale.native() != nullptr);
}
