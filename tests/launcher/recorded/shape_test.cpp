#include "tests/launcher/recorded/fixture.hpp"

#include <cstdint>
#include <random>

namespace gantry::test {
namespace {

using Triple = std::array<unsigned, 3>;

Kernel idle_kernel() {
    return Device{}.load(two_kernels()).kernel("idle");
}

void check_shape(const Kernel& kernel, const LaunchConfig& config, Triple grid, Triple block) {
    kernel.launch(config);
    CHECK(last_launch().grid == grid);
    CHECK(last_launch().block == block);
}

void check_refused(const Kernel& kernel, const LaunchConfig& config, std::string_view phrase) {
    check_error(ErrorCode::bad_launch, {"kernel idle", "device 0", phrase},
                [&] { kernel.launch(config); });
}

TEST_CASE_FIXTURE(Recorded, "grids and blocks have one to three dimensions") {
    const Kernel idle = idle_kernel();
    check_shape(idle, {std::size_t{7}, 64U}, {7, 1, 1}, {64, 1, 1});
    check_shape(idle, {{2, 3}, {4, 5}}, {2, 3, 1}, {4, 5, 1});
    check_shape(idle, {{2, 3, 4}, {5, 6, 7}}, {2, 3, 4}, {5, 6, 7});
    check_shape(idle, {{INT32_MAX, 65'535, 65'535}, {4, 4, 64}}, {INT32_MAX, 65'535, 65'535},
                {4, 4, 64});
}

TEST_CASE_FIXTURE(Recorded, "cover takes its block from occupancy") {
    const Kernel idle = idle_kernel();
    check_shape(idle, cover(1), {1, 1, 1}, {32, 1, 1});
    check_shape(idle, cover(768), {1, 1, 1}, {768, 1, 1});
    check_shape(idle, cover(769), {2, 1, 1}, {768, 1, 1});
    check_shape(idle, cover(768ULL << 24U), {1U << 24U, 1, 1}, {768, 1, 1});
    check_shape(idle, cover(1920, 1080), {60, 68, 1}, {32, 16, 1});
}

TEST_CASE_FIXTURE(Recorded, "cover fits a tall extent into the grid's short dimension") {
    check_shape(idle_kernel(), cover(1000, 10'000'000), {500, 39'063, 1}, {2, 256, 1});
}

TEST_CASE_FIXTURE(Recorded, "cover reaches every element with no block to spare") {
    const Kernel idle = idle_kernel();
    std::mt19937 random{3};
    for (int round = 0; round < 2000; ++round) {
        std::array<std::uint64_t, 3> extent{};
        for (std::uint64_t& length : extent) {
            const auto bits = random() % 19;
            length = 1 + (random() % (std::uint64_t{1} << bits));
        }
        idle.launch(cover(extent[0], extent[1], extent[2]));
        const RecordedLaunch& launch = last_launch();
        REQUIRE(launch.block[0] * launch.block[1] * launch.block[2] <= 768);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const std::uint64_t block = launch.block.at(axis);
            REQUIRE(launch.grid.at(axis) * block >= extent.at(axis));
            REQUIRE((launch.grid.at(axis) - 1) * block < extent.at(axis));
        }
    }
}

TEST_CASE_FIXTURE(Recorded, "a launch over zero elements does nothing") {
    const Kernel idle = idle_kernel();
    for (const LaunchConfig& config : {cover(0), cover(5, 0), cover(0, INT64_MAX, INT64_MAX),
                                       LaunchConfig{0, 32}, LaunchConfig{{4, 4, 0}, 32}}) {
        idle.launch(config);
    }
    CHECK(recording().launches.empty());
}

TEST_CASE_FIXTURE(Recorded, "a shape past a limit is refused with the limit") {
    const Kernel idle = idle_kernel();
    check_refused(idle, {1, 1025}, "block is 1025 x 1 x 1, and the limit in x is 1024");
    check_refused(idle, {1, {1, 1, 65}}, "limit in z is 64");
    check_refused(idle, {1, {64, 32}}, "2048 threads, and the limit is 1024");
    check_refused(idle, {{1, 65'536}, 1}, "grid is 1 x 65536 x 1, and the limit in y is 65535");
    check_refused(idle, {(1ULL << 32U) + 1, 1},
                  "4294967297 x 1 x 1, and the limit in x is 2147483647");
    check_refused(idle, cover(SIZE_MAX), "limit in x is 2147483647");
    check_refused(idle, cover(1).shared_bytes(100'001), "limit is 100000");
    check_refused(idle, {1, 0}, "at least 1");
    check_refused(idle, {-1, 32}, "grid is -1 x 1 x 1");
    check_refused(idle, cover(-5), "extent to cover is -5 x 1 x 1");
    CHECK(recording().launches.empty());
}

TEST_CASE_FIXTURE(Recorded, "a kernel's own limit on its block is told apart from the device's") {
    recording().max_block_threads = recording().best_block_threads = 100;
    const Kernel idle = idle_kernel();
    check_refused(idle, {1, 101}, "limit is 100 for this kernel");
    check_shape(idle, cover(99), {1, 1, 1}, {100, 1, 1});
}

}  // namespace
}  // namespace gantry::test
