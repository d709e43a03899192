#include "tests/support/driver.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/log.hpp"
#include "tests/support/process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <future>
#include <optional>

namespace gantry::test {
namespace {

Source seasoning() {
    return Source::text(R"(
        __constant__ int d_salt[8];
        __global__ void season(int* out) { out[threadIdx.x] += d_salt[threadIdx.x]; })");
}

TEST_CASE("two contexts on one GPU each have their own salt and thread") {
    const Device primary = require_gpu();
    const HostContext hosts;
    const std::vector gpus{primary, Device::adopt(hosts.handle())};
    const ModuleSet modules{gpus, seasoning()};
    modules.set("d_salt", std::array{0, 1, 2, 3, 4, 5, 6, 7});

    const auto season = [&](const Device& gpu, int salt) {
        const Module module = modules.on(gpu);
        module.symbol<int>("d_salt").view(0, 1).write(salt);
        const Kernel kernel = module.kernel("season");
        const Stream stream{gpu};
        auto out = gpu.upload(std::vector(8, 0));
        for (int i = 0; i < 500; ++i) {
            kernel.launch({1, 8}, out);
            kernel.launch(LaunchConfig{1, 8}.on(stream), out);
        }
        return gpu.download(out) ==
                   std::vector{1000 * salt, 1000, 2000, 3000, 4000, 5000, 6000, 7000} &&
               current_on_thread() == nullptr;
    };
    auto first = std::async(std::launch::async, season, gpus[0], 11);
    auto second = std::async(std::launch::async, season, gpus[1], 22);
    CHECK(first.get());
    CHECK(second.get());
    const Symbol<int> ours = modules.on(gpus[0]).symbol<int>("d_salt");
    const Symbol<int> theirs = modules.on(gpus[1]).symbol<int>("d_salt");
    CHECK(ours.data() != theirs.data());

    const Stream elsewhere{gpus[1]};
    check_error(
        ErrorCode::bad_request, {"kernel season is on device 0", "in the host's context"},
        [&] { modules.on(primary).kernel("season").launch(cover(1).on(elsewhere), nullptr); });
    primary.enable_access(gpus[1]);
    auto copy = gpus[1].allocate<int>(8);
    primary.default_stream().copy(ours, copy);
    const Event copied{primary};
    copied.record(primary.default_stream());
    elsewhere.wait(copied);
    modules.on(gpus[1]).kernel("season").launch(LaunchConfig{1, 8}.on(elsewhere), copy);
    CHECK(gpus[1].download(copy) == std::vector{33, 2, 4, 6, 8, 10, 12, 14});
    CHECK(current_on_thread() == hosts.handle());
}

TEST_CASE("a download through another context waits for the buffer's own work") {
    const Device primary = require_gpu();
    const HostContext hosts;
    const Device other = Device::adopt(hosts.handle());
    const Kernel late = other
                            .load(Source::text(R"(__global__ void late(int* out) {
        for (int i = 0; i < 100; ++i) __nanosleep(1000000);
        *out += 1;
    })"))
                            .kernel("late");
    auto out = other.upload(std::vector{0});
    late.launch({1, 1}, out);
    CHECK(primary.download(out).front() == 1);
    late.launch({1, 1}, out);
    primary.upload(std::array{7}, out);
    CHECK(other.download(out).front() == 7);
}

TEST_CASE("a stream's copies and fills keep their order while the host's context is current") {
    const Device gpu = require_gpu();
    const Kernel season = gpu.load(seasoning()).kernel("season");
    const Stream stream{gpu};
    auto values = gpu.allocate<int>(1 << 24);
    auto pinned = gpu.allocate_pinned<int>(2);
    const HostContext hosts;
    for (int round = 1; round <= 20; ++round) {
        stream.fill(values, round);
        stream.upload(std::array{-round}, values.view(1, 1));
        season.launch(LaunchConfig{1, 8}.on(stream), values);
        stream.copy(values.view(values.size() - 1, 1), values.view(0, 1));
        stream.download(values.view(0, 2), pinned);
        stream.synchronize();
        CHECK(std::vector(pinned.begin(), pinned.end()) == std::vector{round, -round});
    }
    CHECK(current_on_thread() == hosts.handle());
}

TEST_CASE("handles outlive a context that the host destroys") {
    require_gpu();
    const CapturedLog log;
    {
        std::optional<HostContext> hosts{std::in_place};
        const Device gpu = Device::adopt(hosts->handle());
        const Stream stream{gpu};
        const Kernel season = gpu.load(seasoning()).kernel("season");
        auto out = gpu.allocate<int>(8);
        hosts.reset();
        check_error(ErrorCode::driver_failed, {"the context to adopt", "destroyed"},
                    [&] { static_cast<void>(Device::adopt(gpu.native())); });
        check_error(ErrorCode::driver_failed, {"destroyed the context"},
                    [&] { season.launch({1, 8}, out); });
        check_error(ErrorCode::driver_failed, {"destroyed the context"},
                    [&] { season.launch(LaunchConfig{1, 8}.on(stream), out); });
    }
    CHECK(log.count("while cleaning up") == 0);
}

TEST_CASE("a forked process is told why it has no GPU and its parent goes on") {
    const Device gpu = require_gpu();
    const Stream stream{gpu};
    const Kernel season = gpu.load(seasoning()).kernel("season");
    auto out = gpu.upload(std::vector(8, 3));
    const std::array<std::function<void()>, 4> uses{
        [] { Device{}; }, [&] { season.launch({1, 8}, out); },
        [&] { season.launch(LaunchConfig{1, 8}.on(stream), out.data()); },
        [&] { stream.fill(out, 4); }};
    const pid_t child = fork();
    if (child == 0) {
        int explained = 0;
        for (const auto& use : uses) {
            try {
                use();
            } catch (const Error& error) {
                explained += static_cast<int>(count_of("was forked", error.what()));
            }
        }
        out = {};
        _exit(explained);
    }
    int status = 0;
    waitpid(child, &status, 0);
    CHECK(WEXITSTATUS(status) == uses.size());
    CHECK(gpu.download(out) == std::vector(8, 3));
}

TEST_CASE("handles that die after the driver has shut down do no harm") {
    require_gpu();
    const Outcome outcome = run({LATE_EXIT}, {"GANTRY_LOG=warn"});
    CHECK(outcome.status == 0);
    CHECK(outcome.err.empty());
}

}  // namespace
}  // namespace gantry::test
