#include <gantry/buffer.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against buffer.hpp works") {
    gantry::Buffer<int> buffer;
    CHECK(buffer.size() == 0);
    buffer = some_gpu().allocate<int>(8);
    const gantry::DeviceSpan<const int> all = buffer;
    CHECK(all.size() == 8);
    CHECK(buffer.view(2, 3).data() == buffer.data() + 2);
}
