#include "tests/launcher/texture_cases.hpp"
#include "tests/support/gpu.hpp"

#include <vector_types.h>

namespace gantry::test {
namespace {

TEST_CASE("boxes are copied between the host and pitched memory and arrays") {
    check_random_box_copies(require_gpu());
}

TEST_CASE("a launch is refused unless each texture and surface is what its kernel uses") {
    check_wrong_handles(require_gpu());
}

TEST_CASE("a texture filters and wraps as its options say") {
    const Device gpu = require_gpu();
    const Kernel sample = gpu.load(Source::text(texture_kernels)).kernel("sample");
    auto out = gpu.allocate<float>(1);
    auto pitched = gpu.allocate_pitched<float>({4, 2});
    const CudaArray<float> array{gpu, 4, 2};
    gpu.upload(counting<float>(8), pitched);
    gpu.upload(counting<float>(8), array);
    const auto check_reads = [&](const TextureOptions& options, float x, float y, float expected) {
        for (const Texture& texture :
             {Texture{gpu, pitched, options}, Texture{gpu, array, options}}) {
            sample.launch({1, 1}, texture, x, y, out);
            CHECK(gpu.download(out).front() == expected);
        }
    };
    check_reads({}, 2.9F, 1.1F, 6);
    check_reads({}, 9, -5, 3);
    check_reads({.filter = TextureFilter::linear}, 1, 1, 2.5F);
    check_reads({.address = TextureAddress::border, .border = {-3}}, 9, 0, -3);
    check_reads({.address = TextureAddress::wrap, .normalized_coordinates = true}, 1.3F, 1.2F, 1);
    check_reads({.address = {TextureAddress::mirror, TextureAddress::clamp},
                 .normalized_coordinates = true},
                1.3F, 1.2F, 6);

    auto bytes = gpu.allocate_pitched<unsigned char>({1, 1});
    gpu.default_stream().fill(bytes, 255);
    sample.launch({1, 1}, Texture{gpu, bytes, {.normalized_values = true}}, 0, 0, out);
    CHECK(gpu.download(out).front() == 1);
}

TEST_CASE("each kind of texture and a surface reach their elements") {
    const Device gpu = require_gpu();
    const Module module = gpu.load(Source::text(texture_kernels));
    auto out = gpu.allocate<float>(8);
    module.kernel("fetch").launch({1, 8}, Texture{gpu, gpu.upload(counting<float>(8))}, out);
    CHECK(gpu.download(out) == counting<float>(8));

    const CudaArray<float> volume{gpu, 2, 2, 2};
    gpu.upload(counting<float>(8), volume);
    module.kernel("sample_volume").launch({1, 1}, Texture{gpu, volume}, out);
    CHECK(gpu.download(out).front() == 5);

    const CudaArray<int4> row{gpu, 2};
    auto number = gpu.allocate<int>(1);
    gpu.upload(std::vector<int4>{{1, 2, 3, 4}, {5, 6, 7, -8}}, row);
    module.kernel("sample_ints").launch({1, 1}, Texture{gpu, row}, 1, number);
    CHECK(gpu.download(number).front() == -8);

    const CudaArray<float> total{gpu, 4, 2};
    gpu.upload(std::vector(8, 0.0F), total);
    const Graph twice{gpu, [&](const Stream& stream) {
                          auto image = gpu.allocate_pitched<float>({4, 2});
                          stream.fill(image, 1.5F);
                          module.kernel("add_into")
                              .launch(LaunchConfig{2, 4}.on(stream), Texture{gpu, image},
                                      Surface{total});
                      }};
    twice.launch(gpu.default_stream());
    twice.launch(gpu.default_stream());
    CHECK(gpu.download(total) == std::vector(8, 3.0F));
}

TEST_CASE("a texture that is dropped outlasts the kernel that reads it") {
    const Device gpu = require_gpu();
    const Kernel late =
        gpu.load(Source::text(R"(__global__ void late(cudaTextureObject_t t, float* out) {
        for (const long start = clock64(); clock64() - start < 100000000;) {}
        *out = tex1Dfetch<float>(t, 0);
    })"))
            .kernel("late");
    const Stream stream{gpu, {.non_blocking = true}};
    const auto ones = gpu.upload(std::vector{1.0F});
    const auto twos = gpu.upload(std::vector{2.0F});
    auto out = gpu.allocate<float>(1);
    late.launch(LaunchConfig{1, 1}.on(stream), Texture{gpu, ones}, out);
    const Texture next{gpu, twos};
    CHECK(gpu.download(out).front() == 1);
}

}  // namespace
}  // namespace gantry::test
