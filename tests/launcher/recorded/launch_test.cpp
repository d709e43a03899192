#include "tests/launcher/recorded/fixture.hpp"
#include "tests/support/files.hpp"
#include "tests/support/layouts.hpp"

#include <fmt/core.h>

#include <thread>
#include <vector>

namespace gantry::test {
namespace {

TEST_CASE_FIXTURE(Recorded, "a launch hands the driver exactly vadd's 36 bytes") {
    const Kernel vadd = Device{}.load(two_kernels()).kernel("vadd");
    vadd.launch({1, 32}, address(0x1000), 2.0F, address(0x2000), address(0x3000), 5);
    CHECK(last_launch().kernel == "vadd");
    CHECK(hex_of(last_launch().params) == vadd_block);
    CHECK(last_launch().stream == nullptr);
}

template <std::size_t Size>
void check_padding_before(const Module& module) {
    std::array<char, Size> rest{};
    rest.fill(-1);
    const Kernel full = module.kernel(fmt::format("k<long, {}>", Size));
    const Kernel gappy = module.kernel(fmt::format("k<char, {}>", Size));
    // In the second round the types are matched, and nothing else runs between the launches.
    for (int round = 0; round < 2; ++round) {
        full.launch({1, 1}, -1L, -1L, rest);
        gappy.launch({1, 1}, '\1', 2L, rest);
    }
    CHECK(hex_of(last_launch().params) ==
          "01000000000000000200000000000000" + std::string(2 * Size, 'f'));
}

TEST_CASE_FIXTURE(Recorded, "padding is zero whatever the launch before left on the stack") {
    const Module module = Device{}.load(Source::text(R"(
        template <int Size> struct Rest { char bytes[Size]; };
        template <class T, int Size> __global__ void k(T a, long b, Rest<Size> rest) {})"));
    check_padding_before<48>(module);
    check_padding_before<49>(module);
    check_padding_before<1009>(module);
}

TEST_CASE_FIXTURE(Recorded, "buffers and views are passed as their device pointers") {
    const Device gpu;
    const auto A = gpu.allocate<float>(8);
    auto C = gpu.allocate<float>(8);
    gpu.load(two_kernels()).kernel("vadd").launch({1, 1}, A, 2.0F, A.view(3, 5), C, 5);

    ParamPacker expected;
    expected.push(A.data()).push(2.0F).push(A.data() + 3).push(C.data()).push(5);
    CHECK(hex_of(last_launch().params) == hex_of(expected.bytes()));
}

TEST_CASE_FIXTURE(Recorded, "refused arguments never reach the driver") {
    const Kernel vadd = Device{}.load(two_kernels()).kernel("vadd");
    float* const p = address(0x1000);
    constexpr auto refused = ErrorCode::arguments_refused;
    check_error(refused, {"vadd", "given 4"}, [&] { vadd.launch({1, 1}, p, 2.0F, p, p); });
    check_error(refused, {"given 6"}, [&] { vadd.launch({1, 1}, p, 2.0F, p, p, 5, 6); });
    check_error(refused, {"argument 2"}, [&] { vadd.launch({1, 1}, p, p, p, 2.0F, 5); });
    check_error(refused, {"argument 2"}, [&] { vadd.launch(cover(0), p, 1e39, p, p, 0); });
    check_error(refused, {"32 bytes"},
                [&] { vadd.launch_packed({1, 1}, std::vector<std::byte>(32)); });
    CHECK(recording().launches.empty());

    ParamPacker packer{vadd.signature()};
    packer.push(p).push(2.0F).push(address(0x2000)).push(address(0x3000)).push(5);
    vadd.launch_packed({1, 1}, packer.bytes());
    CHECK(hex_of(last_launch().params) == vadd_block);
}

TEST_CASE_FIXTURE(Recorded, "a launch converts each value anew and a strict kernel none") {
    const Kernel vadd = Device{}.load(two_kernels()).kernel("vadd");
    const auto launch = [](const Kernel& kernel, long n) {
        kernel.launch({1, 1}, address(0x1000), 2.0F, address(0x2000), address(0x3000), n);
    };
    constexpr auto refused = ErrorCode::arguments_refused;
    launch(vadd, 5);
    CHECK(hex_of(last_launch().params) == vadd_block);
    check_error(refused, {"(N) is 4294967301"}, [&] { launch(vadd, (1L << 32U) + 5); });
    check_error(refused, {"(N) is a long", "strict"}, [&] { launch(vadd.strict(), 5); });
    launch(vadd, 5);
    CHECK(recording().launches.size() == 2);
}

TEST_CASE_FIXTURE(Recorded, "a list of run-time values launches or is told its right order") {
    const Kernel vadd = Device{}.load(two_kernels()).kernel("vadd");
    std::vector values{Value::pointer(0x1000), Value{2.0}, Value::pointer(0x2000, NumberType::f32),
                       Value{address(0x3000)}, Value{5L}};
    vadd.launch_values({1, 1}, values);
    CHECK(hex_of(last_launch().params) == vadd_block);

    std::swap(values[0], values[4]);
    check_error(ErrorCode::arguments_refused, {"(A) is a long", "in the order 3, 2, 4, 5, 1"},
                [&] { vadd.launch_values({1, 1}, values); });
    values.resize(40, Value{0});
    check_error(ErrorCode::arguments_refused, {"given 40"},
                [&] { vadd.launch_values({1, 1}, values); });
}

TEST_CASE_FIXTURE(Recorded, "a list of values is packed in order however long it is") {
    for (const int count : {32, 33, 200}) {
        std::string params = "int";
        std::vector numbers{0};
        for (int i = 1; i < count; ++i) {
            params += ", int";
            numbers.push_back(i);
        }
        const std::vector<Value> values(numbers.begin(), numbers.end());
        Device{}
            .load(Source::text("__global__ void k(" + params + ") {}"))
            .kernel("k")
            .launch_values({1, 1}, values);
        CHECK(hex_of(last_launch().params) == hex_of(std::as_bytes(std::span{numbers})));
    }
}

TEST_CASE_FIXTURE(Recorded, "threads match types on one kernel at the same time") {
    const Kernel vadd = Device{}.load(two_kernels()).kernel("vadd");
    const auto launcher = [&](auto a, auto n) {
        return std::jthread{[=] {
            for (int i = 0; i < 50; ++i) {
                vadd.launch({1, 1}, address(0x1000), a, address(0x2000), address(0x3000), n);
            }
        }};
    };
    {
        const std::array threads{launcher(2.0, 5L), launcher(2, 5U), launcher(2.0, 5U),
                                 launcher(2.0F, short{5})};
    }
    REQUIRE(recording().launches.size() == 200);
    for (const RecordedLaunch& launch : recording().launches) {
        CHECK(hex_of(launch.params) == vadd_block);
    }
}

TEST_CASE_FIXTURE(Recorded, "a config keeps its stream alive and passes it on") {
    const Device gpu;
    CUstream handle = nullptr;
    const LaunchConfig config = [&] {
        const Stream stream{gpu};
        handle = stream.native();
        return cover(1).on(stream).shared_bytes(512);
    }();
    const int live = recording().live_handles;
    CHECK(live == 2);
    gpu.load(two_kernels()).kernel("idle").launch(config);
    CHECK(handle != nullptr);
    CHECK(last_launch().stream == handle);
    CHECK(last_launch().shared_bytes == 512);
    CHECK(last_launch().params.empty());
}

TEST_CASE_FIXTURE(Recorded, "a launch runs in its own context and leaves the host's current") {
    const Device first{0};
    const Device second{1};
    const Kernel idle = second.load(two_kernels()).kernel("idle");

    context_stack().push_back(first.native());
    idle.launch({1, 1});
    CHECK(context_stack() == std::vector{first.native()});
    context_stack().clear();
    CHECK(last_launch().context == second.native());

    std::thread{[&] { idle.launch({2, 1}); }}.join();
    CHECK(last_launch().grid[0] == 2);
    CHECK(last_launch().context == second.native());
}

TEST_CASE_FIXTURE(Recorded, "a launch on a stream switches context only if the driver insists") {
    const Device gpu;
    const Kernel idle = gpu.load(two_kernels()).kernel("idle");
    const LaunchConfig config = cover(1).on(Stream{gpu});
    recording().calls.clear();
    idle.launch(config);
    CHECK(recording().calls == std::vector<std::string>{"cuCtxGetId", "cuLaunchKernelEx"});

    for (const CUresult objection : {CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_INVALID_HANDLE}) {
        recording().failures["cuLaunchKernelEx"] = objection;
        idle.launch(config);
        CHECK(last_launch().context == gpu.native());
    }
    CHECK(recording().launches.size() == 3);
}

TEST_CASE_FIXTURE(Recorded, "a stream of another device is refused") {
    const Kernel idle = Device{0}.load(two_kernels()).kernel("idle");
    const Stream elsewhere{Device{1}};
    check_error(ErrorCode::bad_request, {"kernel idle is on device 0", "stream is on device 1"},
                [&] { idle.launch(cover(1).on(elsewhere)); });
    check_error(ErrorCode::bad_request, {"event is on device 0"},
                [&] { Event{Device{0}}.record(elsewhere); });
}

TEST_CASE_FIXTURE(Recorded, "a failed launch names the call and the kernel and the error") {
    const Kernel idle = Device{}.load(two_kernels()).kernel("idle");
    recording().failures["cuLaunchKernelEx"] = CUDA_ERROR_LAUNCH_FAILED;
    check_error(ErrorCode::driver_failed,
                {"cuLaunchKernelEx failed for kernel idle: CUDA_ERROR_INJECTED (as asked)"},
                [&] { idle.launch({1, 1}); });
    idle.launch({1, 1});
    CHECK(recording().launches.size() == 1);
}

}  // namespace
}  // namespace gantry::test
