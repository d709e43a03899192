#pragma once

#include "tests/support/checks.hpp"

#include <gantry/gantry.hpp>

#include <numeric>
#include <random>
#include <vector>

/// What holds on the recording driver, which copies as a GPU does, and on a real one.
namespace gantry::test {

inline constexpr std::string_view texture_kernels = R"(
struct Scene { float scale; cudaTextureObject_t image; };
__global__ void fetch(cudaTextureObject_t numbers, float* out) { out[threadIdx.x] = tex1Dfetch<float>(numbers, threadIdx.x); }
__global__ void sample(cudaTextureObject_t image, float x, float y, float* out) { *out = tex2D<float>(image, x, y); }
__global__ void sample_ints(cudaTextureObject_t image, float x, int* out) { *out = tex1D<int4>(image, x).w; }
__global__ void sample_volume(cudaTextureObject_t volume, float* out) { *out = tex3D<float>(volume, 1.5f, 0.5f, 1.5f); }
__global__ void in_struct(Scene scene, float* out) { *out = scene.scale == 0 ? 0 : tex2D<float>(scene.image, 1, 0); }
__global__ void either(cudaTextureObject_t any, bool is_volume, float* out) {
    *out = is_volume ? tex3D<float>(any, 0, 0, 0) : tex2D<float>(any, 0, 0);
}
__global__ void if_given(cudaTextureObject_t image, float* out) { if (image != 0) *out = tex2D<float>(image, 0, 0); }
__global__ void add_into(cudaTextureObject_t image, cudaSurfaceObject_t total) {
    const int x = threadIdx.x, y = blockIdx.x;
    surf2Dwrite(surf2Dread<float>(total, 4 * x, y) + tex2D<float>(image, x, y), total, 4 * x, y);
}
__constant__ cudaTextureObject_t bound;
__global__ void from_variable(float* out) { *out = tex2D<float>(bound, 0, 0); }
__global__ void count(int n) {}
__global__ void touch(float* image, size_t pitch, int x, int y) { image[y * pitch / 4 + x] = 1; })";

struct Scene {
    float scale;
    unsigned long long image;
};

template <class T>
std::vector<T> counting(std::size_t count) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), T{0});
    return values;
}

/// Random boxes go through each kind of memory, and are compared with a volume on the host.
inline void check_random_box_copies(const Device& gpu) {
    constexpr std::size_t width = 37;
    constexpr std::size_t height = 9;
    constexpr std::size_t depth = 5;
    const Stream stream{gpu};
    std::vector<short> model = counting<short>(width * height * depth);
    auto pitched = gpu.allocate_pitched<short>({width, height, depth});
    const CudaArray<short> array{gpu, width, height, depth};
    auto flat = gpu.allocate<short>(50 * (height + 1) * depth);
    const PitchedSpan odd{flat.data(), {width, height, depth}, 98, height + 1};
    gpu.upload(model, pitched);
    CHECK(pitched.pitch() % 512 == 0);
    std::mt19937 random{3};  // NOLINT(cert-msc*)
    for (short round = 0; round < 40; ++round) {
        const auto within = [&](std::size_t size) {
            const std::size_t count = 1 + (random() % size);
            return std::array{count, random() % (size - count + 1), random() % (size - count + 1)};
        };
        const auto [x, y, z] = std::array{within(width), within(height), within(depth)};
        const Dim3 extent{x[0], y[0], z[0]};
        const Offset3 from{x[1], y[1], z[1]};
        const Offset3 to{x[2], y[2], z[2]};
        auto dense = gpu.allocate<short>(x[0] * y[0] * z[0]);
        stream.copy(pitched.view(from, extent), array.view(to, extent));
        stream.fill(pitched.view(from, extent), round);
        stream.copy(array.view(to, extent), odd.view(from, extent));
        stream.copy(odd.view(from, extent), dense);
        stream.copy(dense, pitched.view(to, extent));

        const auto index = [&](std::size_t i, std::size_t side) {
            return (((((i / x[0] / y[0]) + z.at(side)) * height) + (i / x[0] % y[0]) + y.at(side)) *
                    width) +
                   (i % x[0]) + x.at(side);
        };
        std::vector<short> moved(dense.size());
        for (std::size_t i = 0; i < moved.size(); ++i) {
            moved[i] = std::exchange(model[index(i, 1)], round);
        }
        for (std::size_t i = 0; i < moved.size(); ++i) {
            model[index(i, 2)] = moved[i];
        }
        REQUIRE(gpu.download(array.view(to, extent)) == moved);
        REQUIRE(gpu.download(pitched) == model);
    }
    std::vector<short> wide(7, -1);
    stream.upload(std::vector<short>{1, 2, 0, 3, 4}, pitched.view({5, 1}, {2, 2}), 6);
    stream.download(pitched.view({5, 1}, {2, 2}), wide, 8);
    stream.synchronize();
    CHECK(wide == std::vector<short>{1, 2, -1, -1, 3, 4, -1});
}

inline void check_wrong_handles(const Device& gpu) {
    const Module module = gpu.load(Source::text(texture_kernels));
    auto out = gpu.allocate<float>(32);
    const CudaArray<float> array{gpu, 4, 4};
    const Texture image{gpu, array};
    const Surface surface{array};
    const unsigned long long destroyed = Texture{gpu, array}.native();
    const auto refused = [&](const char* kernel, Phrases phrases, const auto&... arguments) {
        check_error(ErrorCode::arguments_refused, phrases,
                    [&] { module.kernel(kernel).launch({1, 1}, arguments...); });
    };
    refused("sample", {"argument 1 (image) is the number 1, but the kernel uses a texture"}, 1, 0,
            0, out);
    refused("sample", {"argument 1 (image) is 0, but the kernel uses it as a texture"}, 0, 0, 0,
            out);
    refused("sample", {"it may have been destroyed"}, destroyed, 0, 0, out);
    refused("sample", {"has none with that handle"}, surface.native(), 0, 0, out);
    refused("sample", {"is a 2D surface, but the kernel uses a 2D texture that gives floats"},
            surface, 0, 0, out);
    refused("add_into", {"argument 2 (total) is a 2D texture"}, image, image);
    refused("fetch", {"uses a texture over linear memory"}, image, out);
    refused("in_struct", {"argument 1 (scene) has image = "}, Scene{1, destroyed}, out);
    refused("either", {"uses a 3D texture"}, image, true, out);
    refused("count", {"is a gantry::Texture, but the kernel reads an int"}, image);
    refused("sample", {"is a 2D texture that gives integers"},
            Texture{gpu, CudaArray<int>{gpu, 4, 4}}, 0, 0, out);

    // A bare handle is asked for its form.
    const Texture integers{gpu, CudaArray<int>{gpu, 4, 4}};
    refused("sample", {"is a 2D texture that gives integers"}, integers.native(), 0, 0, out);
    refused("sample_volume", {"is a 2D texture", "uses a 3D texture"}, image.native(), out);
    refused("in_struct", {"has in image a 2D texture that gives integers"},
            Scene{1, integers.native()}, out);
    const Texture one_row{gpu, CudaArray<std::array<int, 4>>{gpu, 4, 1}};
    module.kernel("sample_ints").launch({1, 1}, one_row.native(), 0, gpu.allocate<int>(1));
    module.kernel("sample_ints").launch({1, 1}, one_row, 0, gpu.allocate<int>(1));
    refused("fetch", {"is a 2D texture"}, one_row.native(), out);
    const Texture one_slice{gpu, CudaArray<float>{gpu, 4, 4, 1}};
    refused("sample", {"is a 3D texture"}, one_slice.native(), 0, 0, out);
    module.kernel("either").launch({1, 1}, image.native(), false, out);

    module.kernel("either").launch({1, 1}, image, false, out);
    module.kernel("if_given").launch({1, 1}, 0, out);
    module.kernel("in_struct").launch({1, 1}, Scene{0, 12345}, out);
    module.kernel("in_struct").launch({1, 1}, Scene{1, image.native()}, out);
    module.kernel("sample").launch({1, 1}, image.native(), 0, 0, out);
}

}  // namespace gantry::test
