#include <gantry/pitched.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against pitched.hpp works") {
    const gantry::Device gpu = some_gpu();
    gantry::PitchedBuffer<int> image = gpu.allocate_pitched<int>({3, 2});
    gpu.upload(std::vector{1, 2, 3, 4, 5, 6}, image);
    const gantry::PitchedSpan<const int> corner = image.view({1, 1}, {2, 1});
    CHECK(gpu.download(corner) == std::vector{5, 6});
    CHECK(corner.pitch() == image.pitch());
    const gantry::PitchedSpan<int> column{image.data(), {1, 2}, image.pitch()};
    gpu.default_stream().fill(column, 0);
    CHECK(gpu.download(image) == std::vector{0, 2, 3, 0, 5, 6});
}
