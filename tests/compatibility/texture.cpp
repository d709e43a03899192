#include <gantry/texture.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against texture.hpp works") {
    const gantry::Device gpu = some_gpu();
    const gantry::CudaArray<float> array{gpu, 2, 2};
    gpu.upload(std::vector{1.0F, 2.0F, 3.0F, 4.0F}, array);
    CHECK(gpu.download(array.view({0, 1}, {2, 1})) == std::vector{3.0F, 4.0F});
    const gantry::Texture texture{gpu,
                                  array,
                                  {.filter = gantry::TextureFilter::linear,
                                   .address = gantry::TextureAddress::border,
                                   .normalized_coordinates = true,
                                   .normalized_values = false,
                                   .border = {1}}};
    const gantry::Surface surface{array};
    const gantry::Kernel copy = gpu.load(gantry::Source::text(R"(
        __global__ void copy(cudaTextureObject_t in, cudaSurfaceObject_t out) {
            surf2Dwrite(tex2D<float>(in, 0, 0), out, 0, 0);
        })"))
                                    .kernel("copy");
    CHECK_NOTHROW(copy.launch({1, 1}, texture, surface));
    CHECK_NOTHROW(copy.launch({1, 1}, texture.native(), surface.native()));
    CHECK_THROWS(copy.launch({1, 1}, surface, texture));
}
