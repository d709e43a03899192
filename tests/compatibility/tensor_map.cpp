#include <gantry/tensor_map.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against tensor_map.hpp works") {
    const gantry::Device gpu = some_gpu();
    const auto matrix = gpu.allocate<float>(1024);
    gantry::TensorLayout layout{.extents = {32, 32},
                                .box = {8, 8},
                                .strides = {32},
                                .steps = {1},
                                .swizzle_bytes = 0,
                                .l2_promotion_bytes = 0,
                                .fill_with_nan = false};
    CHECK_NOTHROW(gantry::TensorMap(gpu, matrix, layout));
    layout.strides = {64};
    CHECK_THROWS(gantry::TensorMap(gpu, matrix, layout));
}
