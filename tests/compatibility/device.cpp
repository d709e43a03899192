#include <gantry/device.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against device.hpp works") {
    const gantry::Device gpu = some_gpu(1);
    CHECK(gantry::Device::count() == 2);
    CHECK(gantry::Device::all().size() == 2);
    CHECK(gantry::Device::adopt(gpu.native()).ordinal() == 1);
    CHECK_FALSE(gpu.name().empty());
    CHECK(gpu.compile_arch() == gpu.arch());
    CHECK(gpu.can_access(gantry::Device{}));
    gpu.enable_access(gantry::Device{});
    gantry::Buffer<int> buffer = gpu.upload(std::vector{1, 2});
    gpu.upload(std::vector{3}, buffer.view(1, 1));
    gpu.synchronize();
    CHECK(gpu.download(buffer) == std::vector{1, 3});
    CHECK(gpu.load(some_source(), {.arch = "sm_90"}).native() != nullptr);
}
