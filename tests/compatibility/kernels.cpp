#include <gantry/kernels.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against kernels.hpp works") {
    const gantry::Device gpu = some_gpu();
    const gantry::Stream stream{gpu};
    const auto in = gpu.allocate<float>(1);
    auto out = gpu.allocate<float>(1);
    auto keys = gpu.allocate<std::uint32_t>(gantry::kernels::key_count(4));
    auto places = gpu.allocate<std::uint32_t>(1);
    gantry::kernels::vadd(stream, in, 2, in, out);
    gantry::kernels::residual(stream, in, 1, in, in, out);
    gantry::kernels::sum(stream, in, out);
    gantry::kernels::hash_keys(stream, gpu.allocate<char>(4), keys, places);
    CHECK(gantry::kernels::sum(stream, gantry::DeviceSpan<float>{}) == 0);
}
