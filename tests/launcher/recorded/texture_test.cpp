#include "tests/launcher/recorded/fixture.hpp"
#include "tests/launcher/texture_cases.hpp"

#include <vector_types.h>

#include <algorithm>

namespace gantry::test {
namespace {

TEST_CASE_FIXTURE(Recorded, "CUDA's dim3 is taken wherever a Dim3 is") {
    const Kernel idle = Device{}.load(two_kernels()).kernel("idle");
    idle.launch({dim3{4, 3, 2}, dim3{8, 4}});
    CHECK(last_launch().grid == std::array{4U, 3U, 2U});
    CHECK(last_launch().block == std::array{8U, 4U, 1U});
    idle.launch(LaunchConfig{dim3{4}, 32}.cluster(dim3{2}));
    CHECK(last_launch().cluster[0] == 2);
    idle.launch(cover(dim3{1, 1, 1}));
    static_assert(!std::is_convertible_v<float3, Dim3> && !std::is_convertible_v<int4, Dim3>);
}

TEST_CASE_FIXTURE(Recorded, "boxes are copied between the host and pitched memory and arrays") {
    check_random_box_copies(Device{});
}

TEST_CASE_FIXTURE(Recorded, "a copy of boxes is refused exactly when they overlap") {
    const Device gpu;
    auto volume = gpu.allocate_pitched<char>({4, 4, 3});
    const CudaArray<char> array{gpu, 4, 4, 3};
    const auto check_all = [&](auto& whole) {
        for (int a = 0; a < 18; ++a) {
            for (int b = 0; b < 18; ++b) {
                const auto at = [&](int i) {
                    return whole.view({i % 3, i / 3 % 3, i / 9}, {2, 2, 2});
                };
                const auto copy = [&] { gpu.default_stream().copy(at(a), at(b)); };
                if (std::abs((a % 3) - (b % 3)) < 2 && std::abs((a / 3 % 3) - (b / 3 % 3)) < 2) {
                    check_error(ErrorCode::bad_request, {"overlap"}, copy);
                } else {
                    copy();
                }
            }
        }
    };
    check_all(volume);
    check_all(array);
}

TEST_CASE_FIXTURE(Recorded, "a box that is not one is refused with its numbers") {
    const Device gpu;
    auto image = gpu.allocate_pitched<float>({10, 4});
    const auto refused = [](Phrases phrases, const std::function<void()>& work) {
        check_error(ErrorCode::bad_request, phrases, work);
    };
    refused({"3 x 1 x 1 elements from (8, 0, 0) does not fit in 10 x 4 x 1"},
            [&] { static_cast<void>(image.view({8}, 3)); });
    refused({"is negative"}, [&] { static_cast<void>(image.view({-1}, 1)); });
    refused({"more than any memory"},
            [&] { static_cast<void>(gpu.allocate_pitched<float>({1L << 40, 1L << 40})); });
    refused({"a pitch of 10 is less than a row of 40 bytes"},
            [&] { static_cast<void>(PitchedSpan{image.data(), {10, 4}, 10}); });
    refused({"needs 160 bytes", "has 164"}, [&] { gpu.upload(std::vector<float>(41), image); });
    refused({"from 10 x 4 x 1 elements to 4 x 10 x 1"},
            [&] { gpu.default_stream().copy(image, gpu.allocate_pitched<float>({4, 10})); });
    refused({"cannot use a CUDA array of device 1"},
            [&] { gpu.default_stream().copy(image, CudaArray<float>{Device{1}, 10, 4}); });
    CHECK(gpu.download(gpu.allocate_pitched<float>({0, 4})).empty());
    const auto moved = std::move(image);
    CHECK(moved.height() == 4);
    CHECK(image.height() == 0);  // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

TEST_CASE_FIXTURE(Recorded, "a kernel is held to a pitched buffer and to a view of it") {
    const Device gpu;
    const Kernel touch = gpu.load(Source::text(texture_kernels)).kernel("touch");
    auto image = gpu.allocate_pitched<float>({10, 4});
    const auto part = image.view({2, 1}, {3, 2});
    touch.launch({1, 1}, image, image.pitch(), 127, 3);
    touch.launch({1, 1}, part, image.pitch(), 2, 1);
    const auto refused = [&](const auto& memory, int x, int y, std::string_view phrase) {
        check_error(ErrorCode::arguments_refused, {phrase},
                    [&] { touch.launch({1, 1}, memory, image.pitch(), x, y); });
    };
    refused(image, 0, 4, "has 512 floats, but the kernel writes image[512]");
    refused(part, 3, 1, "writes image[131]");
    refused(std::as_const(image).view(), 0, 0, "const elements");
}

TEST_CASE_FIXTURE(Recorded,
                  "a launch is refused unless each texture and surface is what its kernel uses") {
    const Device gpu;
    check_wrong_handles(gpu);
    const Image image = compile(Source::text(texture_kernels), {.arch = "sm_90"});
    const Texture foreign{Device{1}, CudaArray<float>{Device{1}, 4, 4}};
    for (const Image& code : {image, Image::from_bytes(image.cubin())}) {
        const Kernel sample = gpu.load(code).kernel("sample");
        for (int round = 0; round < 2; ++round) {
            check_error(ErrorCode::arguments_refused, {"of another device"}, [&] {
                sample.launch({1, 1}, foreign, 0.0F, 0.0F, gpu.allocate<float>(1));
            });
        }
    }
}

TEST_CASE_FIXTURE(Recorded, "a texture of Gantry's costs a launch no question to the driver") {
    const Device gpu;
    const Kernel sample = gpu.load(Source::text(texture_kernels)).kernel("sample");
    const Texture image{gpu, gpu.allocate_pitched<float>({4, 4})};
    auto out = gpu.allocate<float>(1);
    const Stream stream{gpu};
    recording().calls.clear();
    sample.launch(cover(1).on(stream), image, 0, 0, out);
    CHECK(recording().calls == std::vector<std::string>{"cuCtxGetId", "cuLaunchKernelEx"});
}

TEST_CASE_FIXTURE(Recorded, "a texture that the hardware would misread is refused") {
    const Device gpu;
    auto floats = gpu.allocate<float>(64);
    auto bytes = gpu.allocate_pitched<unsigned char>({64, 4});
    const auto refused = [&](std::string_view phrase, const auto& elements,
                             const TextureOptions& options = {}) {
        check_error(ErrorCode::bad_request, {phrase},
                    [&] { static_cast<void>(Texture{gpu, elements, options}); });
    };
    refused("read by index", floats, {.filter = TextureFilter::linear});
    refused("set normalized_values", bytes, {.filter = TextureFilter::linear});
    refused("would otherwise clamp", bytes,
            {.address = {TextureAddress::clamp, TextureAddress::wrap}});
    refused("only for integers of 8 or 16 bits", floats, {.normalized_values = true});
    refused("needs the address mode border", bytes,
            {.normalized_values = true, .border = {1, 0, 0, 0}});
    refused("and not a float3", gpu.allocate<float3>(4));
    refused("and not a double", gpu.allocate<double>(4));
    refused("address must be a multiple of 16 bytes", floats.view(1, 4));
    refused("pitch must be a multiple of 32", PitchedSpan{floats.data(), {4, 2}, 20});
    refused("its allocation ends after 256", DeviceSpan{floats.data(), 65});
    refused("from 1 to 4096", gpu.allocate<float>(4097));
    refused("view one slice", gpu.allocate_pitched<float>({4, 4, 2}));
    refused("takes a whole CUDA array", CudaArray<float>{gpu, 4}.view({1}, 2));
    check_error(ErrorCode::bad_request, {"cannot have 4 x 0 x 2"},
                [&] { static_cast<void>(CudaArray<float>{gpu, 4, 0, 2}); });
}

TEST_CASE_FIXTURE(Recorded, "a graph keeps the textures and arrays that it uses") {
    const Device gpu;
    const Kernel in_struct = gpu.load(Source::text(texture_kernels)).kernel("in_struct");
    auto out = gpu.allocate<float>(1);
    auto host = gpu.allocate_pinned<float>(4);
    const Graph graph{gpu, [&](const Stream& stream) {
                          const CudaArray<float> array{gpu, 2, 2};
                          auto image = gpu.allocate_pitched<float>({2, 2});
                          const Texture texture{gpu, image};
                          stream.fill(image, 7.0F);
                          stream.copy(image, array);
                          stream.download(array, host);
                          in_struct.launch(cover(1).on(stream), Scene{1, texture.native()}, out);
                      }};
    graph.launch(gpu.default_stream());
    CHECK(host[3] == 7);
    CHECK(std::ranges::count(recording().calls, "cuTexObjectDestroy") == 0);
    CHECK(std::ranges::count(recording().calls, "cuArrayDestroy") == 0);
}

}  // namespace
}  // namespace gantry::test
