// Resizes a pitched image through a texture and blurs it, in a graph, and checks it on the CPU.
#include <gantry/gantry.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

namespace {

constexpr const char* code = R"(
template <class T>
__device__ T& pixel(T* image, size_t pitch, int x, int y) {
    return reinterpret_cast<T*>(size_t(image) + y * pitch)[x];
}

__global__ void resize(cudaTextureObject_t in, float* out, size_t pitch, int width, int height) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        pixel(out, pitch, x, y) = tex2D<float>(in, (x + 0.5f) / width, (y + 0.5f) / height);
    }
}

__global__ void blur(const float* in, float* out, size_t pitch, int width, int height) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int dy = -1; dy <= 1; ++dy)
        for (int dx = -1; dx <= 1; ++dx)
            sum += pixel(in, pitch, min(max(x + dx, 0), width - 1), min(max(y + dy, 0), height - 1));
    pixel(out, pitch, x, y) = sum / 9;
})";

constexpr int frame_width = 1001;
constexpr int frame_height = 667;
constexpr int width = 640;
constexpr int height = 427;

using Frame = gantry::PinnedBuffer<unsigned char>;

std::size_t clamped_index(int x, int y, int columns, int rows) {
    const int index = (std::clamp(y, 0, rows - 1) * columns) + std::clamp(x, 0, columns - 1);
    return static_cast<std::size_t>(index);
}

double resized_on_cpu(const Frame& frame, int x, int y) {
    const double u = ((std::clamp(x, 0, width - 1) + 0.5) * frame_width / width) - 0.5;
    const double v = ((std::clamp(y, 0, height - 1) + 0.5) * frame_height / height) - 0.5;
    const auto at = [&](int right, int down) {
        const auto index =
            clamped_index(static_cast<int>(std::floor(u)) + right,
                          static_cast<int>(std::floor(v)) + down, frame_width, frame_height);
        return frame[index] / 255.0;
    };
    const double across = u - std::floor(u);
    return std::lerp(std::lerp(at(0, 0), at(1, 0), across), std::lerp(at(0, 1), at(1, 1), across),
                     v - std::floor(v));
}

double largest_error(const Frame& frame, const gantry::PinnedBuffer<float>& result) {
    double largest = 0;
    for (int i = 0; i < width * height; ++i) {
        double sum = 0;
        for (int around = 0; around < 9; ++around) {
            sum += resized_on_cpu(frame, (i % width) + (around % 3) - 1,
                                  (i / width) + (around / 3) - 1);
        }
        const double error = std::abs(result[static_cast<std::size_t>(i)] - (sum / 9));
        largest = std::isnan(error) ? 1 : std::max(largest, error);
    }
    return largest;
}

}  // namespace

int main() try {
    const gantry::Device gpu;
    const gantry::Module module = gpu.load(gantry::Source::text(code));
    auto frame = gpu.allocate_pinned<unsigned char>(std::size_t{frame_width} * frame_height);
    auto result = gpu.allocate_pinned<float>(std::size_t{width} * height);
    auto source = gpu.allocate_pitched<unsigned char>({frame_width, frame_height});
    auto resized = gpu.allocate_pitched<float>({width, height});
    auto blurred = gpu.allocate_pitched<float>({width, height});
    const gantry::Texture texture{gpu,
                                  source,
                                  {.filter = gantry::TextureFilter::linear,
                                   .normalized_coordinates = true,
                                   .normalized_values = true}};

    const auto record = [&](const gantry::Stream& stream) {
        const auto pixels = gantry::cover(width, height).on(stream);
        stream.upload(frame, source);
        module.kernel("resize").launch(pixels, texture, resized, resized.pitch(), width, height);
        module.kernel("blur").launch(pixels, resized, blurred, blurred.pitch(), width, height);
        stream.download(blurred, result);
    };
    const gantry::Graph pipeline{gpu, record};

    for (std::size_t number = 1; number <= 2; ++number) {
        for (std::size_t i = 0; i < frame.size(); ++i) {
            frame[i] = static_cast<unsigned char>(((i % frame_width) * number) ^ (i / frame_width));
        }
        pipeline.launch(gpu.default_stream());
        gpu.synchronize();
        // A texture interpolates in steps of 1/256.
        const double error = largest_error(frame, result);
        std::cout << "frame " << number << (error < 1.0 / 256 ? " matches" : " differs from")
                  << " the CPU\n";
    }
} catch (const gantry::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
