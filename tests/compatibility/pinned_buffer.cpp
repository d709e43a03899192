#include <gantry/pinned_buffer.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against pinned_buffer.hpp works") {
    gantry::PinnedBuffer<int> pinned;
    pinned = some_gpu().allocate_pinned<int>(3);
    for (int& value : pinned) {
        value = 7;
    }
    CHECK(pinned[2] == 7);
    CHECK(pinned.data() + pinned.size() == pinned.end());
}
