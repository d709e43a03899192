#include "ptx/text/characters.hpp"
#include "tests/launcher/recorded/fixture.hpp"
#include "tests/support/layouts.hpp"
#include "tests/support/packing.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace gantry::test {
namespace {

Module pointer_kernels(const Device& gpu) {
    return gpu.load(Source::text(R"(
        struct Batch { int count; float* rows[2]; };
        __global__ void floats(float* p) {}
        __global__ void until(float* d_end) {}
        __global__ void vectors(float4* p) {}
        __global__ void bytes(void* p) {}
        __global__ void batch(Batch b) { if (b.count == 2) *b.rows[1] = 0; })"));
}

template <class T>
void check_unreachable(const Kernel& kernel, const T& argument, Phrases phrases) {
    const std::size_t before = recording().launches.size();
    // The second time, its type has been matched.
    for (int twice = 0; twice < 2; ++twice) {
        check_error(ErrorCode::arguments_refused, phrases,
                    [&] { kernel.launch({1, 1}, argument); });
    }
    CHECK(recording().launches.size() == before);
}

TEST_CASE_FIXTURE(Recorded, "a pointer that the device cannot reach is refused") {
    const Device gpu;
    const Kernel floats = pointer_kernels(gpu).kernel("floats");
    std::vector<float> host(4);
    const auto elsewhere = Device{1}.allocate<float>(4);
    check_unreachable(floats, host.data(), {"argument 1 (p) points to 0x", "ordinary host memory"});
    check_unreachable(floats, DeviceSpan<float>{host.data(), 4}, {"ordinary host memory"});
    check_unreachable(floats, Value{host.data()}, {"ordinary host memory"});
    check_unreachable(floats, 0x9000ULL, {"points to 0x9000", "may have been freed"});
    check_unreachable(floats, elsewhere, {"memory of device 1", "device 0 (Recorder) has no peer"});

    recording().regions.push_back({0x9000, 16, CU_MEMORYTYPE_HOST, 0, 0});
    check_unreachable(floats, address(0x9000), {"pinned host memory that is not mapped"});
    recording().regions.back().seen_at = 0xa000;
    check_unreachable(floats, address(0x9004), {"the device sees at 0xa004"});

    floats.launch({1, 1}, unchecked(host.data()));
    CHECK(recording().launches.size() == 1);
}

TEST_CASE_FIXTURE(Recorded, "a refused launch or update tells which argument it was") {
    const Device gpu;
    const Kernel vadd = gpu.load(two_kernels()).kernel("vadd");
    auto x = gpu.allocate<float>(4);
    float host = 0;
    CHECK(argument_refused_by([&] { vadd.launch({1, 1}, x, x, x, x, 4); }) == 1);
    CHECK(argument_refused_by([&] { vadd.launch({1, 1}, x, 2.0F, x, &host, 4); }) == 3);
    CHECK_FALSE(argument_refused_by([&] { vadd.launch({1, 1}, x); }));
    CHECK_FALSE(argument_refused_by([&] { vadd.launch({1, 2048}, x, 2.0F, x, x, 4); }));
    const Graph graph{gpu,
                      [&](const Stream& on) { vadd.launch(cover(4).on(on), x, 2.0F, x, x, 4); }};
    CHECK(argument_refused_by([&] { graph.update(0, x, 2.0F, &host, x, 4); }) == 2);
    CHECK(recording().launches.empty());
}

TEST_CASE_FIXTURE(Recorded, "pinned and peer memory pass and so does null") {
    const Device gpu;
    const Kernel floats = pointer_kernels(gpu).kernel("floats");
    recording().regions.push_back({0x9000, 16, CU_MEMORYTYPE_HOST, 0, 0x9000});
    recording().regions.push_back({0xa000, 16, CU_MEMORYTYPE_DEVICE, 1, 0xa000});
    for (const std::uintptr_t value : {0x9000U, 0xa008U, 0U}) {
        floats.launch({1, 1}, address(value));
    }
    CHECK(recording().launches.size() == 3);
}

TEST_CASE_FIXTURE(Recorded,
                  "with no PTX the end of an allocation passes only under the name of an end") {
    const Device gpu;
    const Image described = compile(
        Source::text("__global__ void floats(float* p) {} __global__ void until(float* d_end) {}"),
        {.arch = gpu.arch(), .options = {"-G"}});
    // Its debug information has the names, and under another name its PTX is not found.
    const std::string cubin =
        detail::replaced(text_of(described.cubin()), ".nv_debug_ptx_txt", ".nv_debug_ptx_off");
    const Module module = gpu.load(image_from(cubin));
    float* const end = address(0x4000);
    check_unreachable(module.kernel("floats"), end, {"just past the end", "may have been freed"});
    check_unreachable(module.kernel("until"), end + 1, {"not allocated"});
    module.kernel("until").launch({1, 1}, end);
    module.kernel("floats").launch({1, 1}, DeviceSpan<float>{end, 0});
    CHECK(recording().launches.size() == 2);
}

TEST_CASE_FIXTURE(Recorded,
                  "host memory passes where the device reaches it but freed memory never") {
    recording().reaches_pageable_memory = true;
    const Kernel floats = pointer_kernels(Device{}).kernel("floats");
    std::vector<float> host(4);
    floats.launch({1, 1}, host.data());
    CHECK(recording().launches.size() == 1);

    // The driver keeps the addresses of freed device memory reserved like this.
    void* reserved = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check_unreachable(floats, reserved, {"may have been freed"});
    munmap(reserved, 4096);
}

TEST_CASE_FIXTURE(Recorded, "during a capture an unknown address passes but host memory does not") {
    const Device gpu;
    const Kernel floats = pointer_kernels(gpu).kernel("floats");
    const LaunchConfig config = cover(1).on(Stream{gpu});
    const auto check_refused = [&](float* pointer, std::string_view phrase) {
        check_error(ErrorCode::arguments_refused, {phrase},
                    [&] { floats.launch(config, pointer); });
    };
    check_refused(address(0x9000), "not allocated");
    recording().is_capturing = true;
    floats.launch(config, address(0x9000));
    float host = 0;
    check_refused(&host, "ordinary host memory");
    CHECK(recording().launches.size() == 1);
}

TEST_CASE_FIXTURE(Recorded, "a pointer must be aligned for what the kernel reads through it") {
    const Module module = pointer_kernels(Device{});
    check_unreachable(module.kernel("floats"), 0x1002ULL, {"0x1002", "not aligned to the 4 bytes"});
    check_unreachable(module.kernel("vectors"), address<void>(0x1008), {"the 16 bytes"});
    module.kernel("vectors").launch({1, 1}, address<void>(0x1010));
    module.kernel("bytes").launch({1, 1}, address(0x1001));
    CHECK(recording().launches.size() == 2);
}

TEST_CASE_FIXTURE(Recorded, "the pointers in a struct are checked") {
    struct Batch {
        int count;
        std::array<float*, 2> rows;
    };
    const Kernel batch = pointer_kernels(Device{}).kernel("batch");
    float host = 0;
    check_unreachable(batch, Batch{2, {address(0x1000), &host}},
                      {"argument 1 (b) has rows[1] pointing to 0x", "ordinary host memory"});
    batch.launch({1, 1}, Batch{1, {address(0x1000), nullptr}});
    CHECK(recording().launches.size() == 1);
}

TEST_CASE_FIXTURE(Recorded, "a struct for a variable is compared and its pointers are checked") {
    struct Table {
        const float* data;
        int rows, columns;
    };
    struct Swapped {
        const float* data;
        int columns, rows;
    };
    const Module module = Device{}.load(Source::text(
        "struct Table { const float* data; int rows, columns; }; __constant__ Table one, two[2];"));
    const Table good{address(0x1000), 2, 3};
    module.set("one", good);
    CHECK(module.get<Table>("one").columns == 3);
    const float on_host = 0;
    constexpr auto refused = ErrorCode::arguments_refused;
    check_error(refused, {"has columns at byte 8"}, [&] { module.set("one", Swapped{}); });
    check_error(refused, {"value 1 has data pointing", "host memory"},
                [&] { module.set("two", std::array{good, Table{&on_host, 1, 1}}); });
}

TEST_CASE_FIXTURE(Recorded, "a buffer costs no driver call and a raw pointer one") {
    const Device gpu;
    const Kernel floats = pointer_kernels(gpu).kernel("floats");
    auto buffer = gpu.allocate<float>(4);
    const LaunchConfig config = cover(1).on(Stream{gpu});
    recording().calls.clear();
    floats.launch(config, buffer);
    floats.launch(config, buffer.data());
    CHECK(recording().calls == std::vector<std::string>{"cuCtxGetId", "cuLaunchKernelEx",
                                                        "cuPointerGetAttributes", "cuCtxGetId",
                                                        "cuLaunchKernelEx"});
    recording().failures["cuPointerGetAttributes"] = CUDA_ERROR_UNKNOWN;
    check_error(ErrorCode::driver_failed, {"cuPointerGetAttributes failed"},
                [&] { floats.launch(config, buffer.data()); });
}

TEST_CASE_FIXTURE(Recorded, "a handle in a struct is no pointer to check") {
    struct Job {
        CUstream_st* stream;
        struct Host* owner;
        float* data;
    };
    const Device gpu;
    const Kernel kernel = gpu.load(Source::text(R"(
        struct Job { struct CUstream_st* stream; struct Host* owner; float* data; };
        __global__ void k(Job job) { if (job.data != nullptr) *job.data = 0; })"))
                              .kernel("k");
    float on_host = 0;
    Job job{Stream{gpu}.native(), reinterpret_cast<Host*>(&on_host), nullptr};
    kernel.launch({1, 1}, job);
    job.data = &on_host;
    check_unreachable(kernel, job, {"has data pointing to", "ordinary host memory"});
}

TEST_CASE_FIXTURE(Recorded, "the driver is not asked about what a stream has allocated or freed") {
    const Device gpu;
    const Module module = pointer_kernels(gpu);
    const Kernel floats = module.kernel("floats");
    const Stream stream{gpu};
    auto kept = stream.allocate<float>(5);  // so that it never ends on a multiple of 256
    float* const freed = stream.allocate<float>(4).data();
    recording().calls.clear();
    floats.launch({1, 1}, kept.data() + 3);
    module.kernel("until").launch({1, 1}, kept.data() + kept.size());
    check_unreachable(floats, freed + 1, {"may have been freed"});
    CHECK(std::ranges::count(recording().calls, "cuPointerGetAttributes") == 0);
}

TEST_CASE_FIXTURE(Recorded, "a free that would ruin a capture waits and is not forgotten") {
    const Device gpu;
    {
        const auto buffer = gpu.default_stream().allocate<int>(1);
        recording().failures["cuStreamIsCapturing"] = CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    }
    // The fixture checks that it is freed in the end.
    CHECK(recording().allocated_bytes == sizeof(int));
}

TEST_CASE_FIXTURE(Recorded,
                  "a buffer of the per-thread stream is freed after every thread's work") {
    const Device gpu;
    const Stream stream = Stream::adopt(gpu, CU_STREAM_PER_THREAD);  // NOLINT(*-cstyle-cast)
    recording().last_freed_on = stream.native();
    static_cast<void>(stream.allocate<int>(1));
    CHECK(recording().last_freed_on == nullptr);
    CHECK(recording().allocated_bytes == 0);
}

}  // namespace
}  // namespace gantry::test
