#pragma once

#include "tests/support/checks.hpp"

#include <gantry/gantry.hpp>

#include <optional>

/// What holds on the recording driver and on a real one.
namespace gantry::test {

struct TensorMaps {
    TensorMap in;
    TensorMap out;
};

inline void check_freed_tensors(const Device& gpu) {
    const Module module = gpu.load(Source::text(R"(
        #include <cuda.h>
        struct TensorMaps { CUtensorMap in, out; };
        __global__ void one(const __grid_constant__ CUtensorMap map) {}
        __global__ void two(const __grid_constant__ TensorMaps maps) {}
        __constant__ CUtensorMap kept;)"));
    const TensorLayout layout{.extents = {64, 16}, .box = {8, 4}};
    // The second may well start where the first ends.
    const auto lasting = gpu.allocate<float>(1024);
    std::optional brief{gpu.allocate<float>(1024)};
    const TensorMaps maps{{gpu, lasting, layout}, {gpu, *brief, layout}};
    module.kernel("one").launch({1, 1}, maps.out);
    module.kernel("two").launch({1, 1}, maps);

    module.set("kept", maps.out);
    brief.reset();
    module.kernel("one").launch({1, 1}, maps.out);
    module.set("kept", maps.in);

    check_error(ErrorCode::arguments_refused, {"argument 1 (map) is a tensor map of 0x", "freed"},
                [&] { module.kernel("one").launch({1, 1}, maps.out); });
    check_error(ErrorCode::arguments_refused, {"has at byte 128 a tensor map", "freed"},
                [&] { module.kernel("two").launch({1, 1}, maps); });
    check_error(ErrorCode::arguments_refused, {"the value is a tensor map", "freed"},
                [&] { module.set("kept", maps.out); });
    module.kernel("one").launch({1, 1}, maps.in);
    module.kernel("one").launch({1, 1}, unchecked(maps.out));
}

}  // namespace gantry::test
