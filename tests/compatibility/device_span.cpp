#include <gantry/device_span.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against device_span.hpp works") {
    std::array<int, 4> place{};
    const gantry::DeviceSpan<const int> span = gantry::DeviceSpan<int>{place.data(), 4};
    CHECK(span.view(1, 2).data() == &place[1]);
    CHECK(gantry::DeviceSpan<int>{}.size() == 0);
    CHECK_THROWS(static_cast<void>(span.view(3, 2)));
}
