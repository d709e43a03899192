#include <gantry/event.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against event.hpp works") {
    const gantry::Device gpu = some_gpu();
    const gantry::Event start{gpu};
    const gantry::Event end{gpu, gantry::EventOptions{.timed = true}};
    start.record(gpu.default_stream());
    end.record(gpu.default_stream());
    end.synchronize();
    CHECK(end.done());
    CHECK(end.milliseconds_since(start) >= 0);
    CHECK(end.native() != start.native());
}
