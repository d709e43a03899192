#include "launcher/driver/device_state.hpp"
#include "launcher/driver/driver.hpp"
#include "launcher/memory/texture.hpp"
#include "ptx/os/access.hpp"
#include "tests/launcher/recorded/fixture.hpp"
#include "tests/support/log.hpp"

#include <set>

namespace gantry::test {
namespace {

void use_memory(const Device& gpu, const Stream& stream, Buffer<float>& values) {
    auto pinned = gpu.allocate_pinned<float>(values.size());
    auto ordered = stream.allocate<float>(values.size());
    stream.upload(pinned, ordered);
    stream.copy(ordered, values);
    gpu.default_stream().fill(ordered, 1);
    stream.download(values, pinned);
    stream.fill(values, 1);
    stream.fill(gpu.allocate<short>(1), 1);
    stream.fill(gpu.allocate<char>(1), 1);
    static_cast<void>(gpu.download(values));
    static_cast<void>(TensorMap{gpu, values, {.extents = {4}, .box = {4}}});
    gpu.enable_access(Device{1});
}

void use_textures(const Device& gpu, const Stream& stream) {
    const CudaArray<float> array{gpu, 2, 2};
    stream.copy(gpu.allocate_pitched<float>({2, 2}), array);
    const Texture texture{gpu, array};
    const Surface surface{array};
    const auto& context = detail::Access::state(gpu)->context;
    const auto make_mipmapped = [&] {
        const CUDA_RESOURCE_DESC resource{
            .resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY,
            .res = {.mipmap = {reinterpret_cast<CUmipmappedArray>(array.native())}},
            .flags = 0};
        const CUDA_TEXTURE_DESC sampling{};
        CUtexObject handle{};
        detail::driver().texture_create(&handle, &resource, &sampling, nullptr);
        return handle;
    };
    const detail::Owned<CUtexObject> mipmapped{context, make_mipmapped,
                                               detail::driver().texture_destroy};
    static_cast<void>(detail::find_texture(*context, mipmapped.handle(), false));
    static_cast<void>(detail::find_texture(*context, texture.native(), false));
    static_cast<void>(detail::find_texture(*context, surface.native(), true));
}

void use_everything(const Image& ptx, CUcontext hosts) {
    const Device gpu;
    const Stream stream{gpu};
    const Event event{gpu};
    auto values = gpu.upload(std::vector(4, 1.0F));
    use_memory(gpu, stream, values);
    use_textures(gpu, stream);
    static_cast<void>(Stream::adopt(Device::adopt(gpu.native()), stream.native()).priority());
    static_cast<void>(Device::adopt(hosts));

    const Module module = gpu.load(ptx);
    module.set("scale", 2);
    const Kernel add = module.kernel("add");
    add.launch(cover(1).on(stream), values.data());
    static_cast<void>(add.occupancy(cover(1).cluster(2)));
    const Graph graph{gpu, [&](const Stream& on) { add.launch(cover(1).on(on), values); }};
    graph.update(0, values);
    graph.update(0, cover(0), values);
    graph.launch(stream);

    event.record(stream);
    stream.wait(event);
    static_cast<void>(event.milliseconds_since(event));
    static_cast<void>(stream.done() && event.done());
    stream.synchronize();
    gpu.synchronize();
}

/// A destructor cannot throw, and what the driver does not take back stays with it.
bool gives_back(const std::string& call) {
    return call.ends_with("Destroy") || call.starts_with("cuMemFree") || call == "cuModuleUnload" ||
           call == "cuDevicePrimaryCtxRelease";
}

TEST_CASE_FIXTURE(Recorded,
                  "each driver call that fails in turn is reported by name and leaks nothing") {
    const Image ptx = compile(
        Source::text(R"(__constant__ int scale; extern "C" __global__ void add(float*) {})"),
        {.arch = "compute_90"});
    CUcontext hosts = create_context(0);
    recording().ptx_kernels["add"] = {{0, 8}};
    auto level = LogLevel::warning;
    SUBCASE("as usual") {}
    SUBCASE("while launches are logged") {
        level = LogLevel::debug;
    }
    const CapturedLog log;
    log.set_level(level);
    use_everything(ptx, hosts);
    const std::vector<std::string> calls = recording().calls;
    // All of the driver's table but the two that name errors, cuMemGetInfo, and the two for a
    // graph's user objects, which only Python needs.
    constexpr std::size_t in_table =
        (sizeof(detail::Driver) - sizeof(detail::DriverLibrary)) / sizeof(detail::Driver::init);
    CHECK(std::set(calls.begin(), calls.end()).size() == in_table - 5);

    for (std::size_t i = 0; i < calls.size(); ++i) {
        const std::string& call = calls[i];
        CAPTURE(i);
        CAPTURE(call);
        recording().calls.clear();
        recording().failing_call = i + 1;
        const std::size_t logged = log.text().size();
        std::string thrown;
        try {
            use_everything(ptx, hosts);
        } catch (const Error& error) {
            CHECK(error.code() ==
                  (call == "cuInit" ? ErrorCode::no_device : ErrorCode::driver_failed));
            thrown = error.what();
        }
        // Where it only asks whether a context is still there, no answer counts as yes.
        if (call != "cuCtxGetId" || !thrown.empty()) {
            const std::string warnings = log.text().substr(logged);
            check_says(
                thrown.empty() ? warnings.substr(warnings.find("while cleaning up")) : thrown,
                {call + " failed", "CUDA_ERROR_INJECTED"});
        }
        if (!gives_back(call)) {
            CHECK(recording().live_handles == 0);
            CHECK(recording().allocated_bytes == 0);
        }
        CHECK(context_stack().empty() == (call != "cuCtxPopCurrent"));
        CHECK(recording().misuses == 0);
        forget_leaks();
    }
}

}  // namespace
}  // namespace gantry::test
