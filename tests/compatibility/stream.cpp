#include <gantry/stream.hpp>

#include "tests/compatibility/setting.hpp"

#include <gantry/event.hpp>

TEST_CASE("a program written against stream.hpp works") {
    const gantry::Device gpu = some_gpu();
    const gantry::Stream stream{gpu, gantry::StreamOptions{.priority = -1, .non_blocking = true}};
    gantry::Buffer<int> first = stream.allocate<int>(2);
    gantry::Buffer<int> second = stream.allocate<int>(2);
    std::vector values{1, 2};
    stream.upload(values, first);
    stream.fill(first.view(0, 1), 5);
    stream.copy(first, second);
    stream.download(second, values);
    const gantry::Event event{gpu};
    event.record(stream);
    gantry::Stream::adopt(gpu, stream.native()).wait(event);
    stream.synchronize();
    CHECK(stream.done());
    CHECK(stream.priority() == -1);
    CHECK(values == std::vector{5, 2});
}
