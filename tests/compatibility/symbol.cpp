#include <gantry/symbol.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against symbol.hpp works") {
    const gantry::Device gpu = some_gpu();
    const gantry::Symbol<int> salt = gpu.load(some_source()).symbol<int>("salt");
    std::vector values{1, 2};
    salt.write(values);
    salt.view(1, 1).write(gpu.default_stream(), 9);
    salt.read(gpu.default_stream(), values);
    CHECK(values == std::vector{1, 9});
    CHECK(salt.read() == values);
    CHECK(gantry::DeviceSpan<int>{salt}.data() == salt.data());
}
