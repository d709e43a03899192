#include "tests/launcher/recorded/fixture.hpp"

#include <algorithm>
#include <functional>

// Memory that work on the GPU may still use once the host has dropped its buffer.
namespace gantry::test {
namespace {

using Waits = decltype(Recording::waits);

class Lifetimes : public Recorded {
public:
    /// What dropping a buffer of `home` makes the streams wait for.
    Waits waits_after(const std::function<void(Buffer<float>&)>& use) const {
        {
            Buffer<float> buffer = home.allocate<float>(64);
            use(buffer);
            recording().waits.clear();
        }
        CHECK(recording().last_freed_on == home.native());
        return recording().waits;
    }

    /// In KiB, without the variables, which take 4 each.
    static std::size_t allocated() { return recording().allocated_bytes / 1024 % 4; }

    Device gpu;
    Stream home{gpu};
    Stream other{gpu};
    Module module{gpu.load(Source::text(R"(
        struct Row { int count; float* data; };
        __constant__ float* table;
        __constant__ Row rows[2];
        __constant__ cudaTextureObject_t image;
        __global__ void take(float* x) {}
        __global__ void take_row(Row row) {})"))};
    Kernel take{module.kernel("take")};
};

struct Row {
    int count;
    float* data;
};

TEST_CASE_FIXTURE(Lifetimes, "a stream's buffer is freed after each way to use it on another") {
    const LaunchConfig config = LaunchConfig{1, 1}.on(other);
    auto plain = gpu.allocate<float>(64);
    std::vector<float> host(64);
    const auto uses = std::to_array<std::function<void(Buffer<float>&)>>({
        [&](Buffer<float>& x) { take.launch(config, x); },
        [&](Buffer<float>& x) { take.launch(config.cooperative(), x.view(3, 4)); },
        [&](Buffer<float>& x) { take.launch(config, unchecked(x)); },
        [&](Buffer<float>& x) { module.kernel("take_row").launch(config, Row{1, x.data() + 9}); },
        [&](Buffer<float>& x) { other.fill(x, 1.0F); },
        [&](Buffer<float>& x) { other.copy(x, plain); },
        [&](Buffer<float>& x) { other.copy(plain, x); },
        [&](Buffer<float>& x) { other.upload(host, x); },
        [&](Buffer<float>& x) { other.download(x, host); },
        [&](Buffer<float>& x) { kernels::vadd(other, x, 2, x, x); },
    });
    for (const auto& use : uses) {
        CHECK(waits_after(use) == Waits{{home.native(), other.native()}});
    }
    CHECK(waits_after([&](Buffer<float>& x) { take.launch({1, 1}, x); }) ==
          Waits{{home.native(), nullptr}});
}

TEST_CASE_FIXTURE(Lifetimes, "a buffer that stays on its stream costs no event") {
    CHECK(waits_after([&](Buffer<float>& x) {
              take.launch(LaunchConfig{1, 1}.on(home), x);
              Stream::adopt(gpu, home.native()).fill(x, 1.0F);
          }).empty());
    CHECK(std::ranges::count(recording().calls, "cuEventCreate") == 0);
}

TEST_CASE_FIXTURE(Lifetimes, "a buffer keeps one event for each stream that is still at work") {
    const Stream busy{gpu};
    recording().slow_streams.insert(busy.native());
    const Waits waits = waits_after([&](Buffer<float>& x) {
        take.launch(LaunchConfig{1, 1}.on(busy), x);
        for (int i = 0; i < 5; ++i) {
            take.launch({1, 1}, x);
        }
        CHECK(std::ranges::count(recording().calls, "cuEventCreate") == 2);
        take.launch(LaunchConfig{1, 1}.on(other), x);
    });
    CHECK(waits == Waits{{home.native(), busy.native()}, {home.native(), other.native()}});
    recording().slow_streams.clear();
}

TEST_CASE_FIXTURE(Lifetimes, "a free that must wait for another stream stays out of a recording") {
    std::optional buffer{home.allocate<float>(256)};
    take.launch(LaunchConfig{1, 1}.on(other), *buffer);
    const std::size_t before = allocated();
    recording().is_capturing = true;
    buffer.reset();
    CHECK(recording().waits.empty());
    CHECK(allocated() == before);
    recording().is_capturing = false;
    static_cast<void>(home.allocate<float>(1));
    CHECK(recording().waits == Waits{{home.native(), other.native()}});
    CHECK(allocated() == before - 1);
}

TEST_CASE_FIXTURE(Lifetimes, "a variable keeps what it points to until it is set to another") {
    module.set("table", gpu.allocate<float>(256));
    CHECK(allocated() == 1);
    module.set("table", gpu.allocate<float>(512).data() + 1);
    CHECK(allocated() == 2);
    module.set("table", nullptr);
    CHECK(allocated() == 0);

    const Symbol<Row> rows = module.symbol<Row>("rows");
    rows.write(std::array{Row{1, gpu.allocate<float>(256).data()},
                          Row{1, gpu.allocate<float>(512).data()}});
    CHECK(allocated() == 3);
    rows.view(1, 1).write(other, Row{});
    CHECK(allocated() == 1);
    module.symbol<std::byte>("rows").write(std::array<std::byte, 2 * sizeof(Row)>{});
    CHECK(allocated() == 0);

    module.set("image", Texture{gpu, gpu.allocate<float>(256)});
    CHECK(allocated() == 1);
}

}  // namespace
}  // namespace gantry::test
