#include "tests/support/gpu.hpp"

#include <array>
#include <cmath>
#include <future>
#include <limits>

namespace gantry::test {
namespace {

/// Around a pack and a block's tile, and past the switch to larger blocks.
constexpr std::array<std::size_t, 12> sizes{0,    1,    2,    3,    5,      127,
                                            1025, 2047, 2048, 2049, 65'536, 2'100'003};

/// The accumulated rounding error of a sum is far below this, and a lost term far above.
template <class T>
long double tolerance(long double sum_of_squares) {
    return 64 * std::numeric_limits<T>::epsilon() * std::sqrt(sum_of_squares);
}

template <class T>
void check_total(const std::vector<T>& values, detail::TotalOf<T> total) {
    if constexpr (std::is_floating_point_v<T>) {
        long double exact = 0;
        long double squares = 0;
        for (const long double value : values) {
            exact += value;
            squares += value * value;
        }
        CHECK(std::abs(total - exact) <= tolerance<T>(squares));
    } else {
        std::uint64_t wrapped = 0;
        for (const T value : values) {
            wrapped += static_cast<std::uint64_t>(value);
        }
        CHECK(total == static_cast<detail::TotalOf<T>>(wrapped));
    }
}

template <class T>
void check_sums(const Device& gpu) {
    const Stream stream{gpu};
    for (const std::size_t n : sizes) {
        INFO(n, " values of ", sizeof(T), " bytes");
        const auto values = random_values<T>(n, n);
        const auto total = kernels::sum(stream, gpu.upload(values));
        check_total(values, total);
        for (const std::size_t start : {1U, 2U, 3U}) {
            Placed placed{gpu, values, start};
            Placed on_device{gpu, std::vector<detail::TotalOf<T>>{9}, start};
            kernels::sum(stream, placed.view(), on_device.view());
            CHECK(on_device.download(gpu).front() == total);
        }
    }
}

template <class T>
void check_residual(const Device& gpu, std::size_t rows, std::size_t columns) {
    INFO(rows, " x ", columns, " of ", sizeof(T), " bytes");
    const auto dense = random_values<T>(rows * columns, 1);
    const auto x = random_values<T>(columns, 2);
    const auto b = random_values<T>(rows, 3);

    const auto run = [&](std::size_t lda, std::size_t start, bool in_place) {
        // Any read of the padding poisons the result.
        std::vector<T> padded(rows == 0 ? 0 : ((rows - 1) * lda) + columns,
                              std::numeric_limits<T>::quiet_NaN());
        for (std::size_t i = 0; i < dense.size(); ++i) {
            padded[(i / columns * lda) + (i % columns)] = dense[i];
        }
        Placed A{gpu, padded, start};
        Placed on_x{gpu, x, start / 2};
        Placed on_b{gpu, b, start};
        Placed apart{gpu, std::vector<T>(rows, 9), start};
        auto& r = in_place ? on_b : apart;
        kernels::residual(gpu.default_stream(), A.view(), lda, on_x.view(), on_b.view(), r.view());
        return r.download(gpu);
    };

    const auto r = run(columns, 0, false);
    std::size_t right = 0;
    for (std::size_t i = 0; i < rows; ++i) {
        long double exact = b[i];
        long double squares = exact * exact;
        for (std::size_t j = 0; j < columns; ++j) {
            const long double term = static_cast<long double>(dense[(i * columns) + j]) * x[j];
            exact -= term;
            squares += term * term;
        }
        right += std::abs(r[i] - exact) <= tolerance<T>(squares) ? 1U : 0U;
    }
    CHECK(right == rows);
    CHECK(run(columns + 3, 1, false) == r);
    CHECK(run(columns + 4, 2, true) == r);
}

TEST_SUITE("bundled") {
    TEST_CASE("floating sums match the CPU and have the same bits at any start") {
        const Device gpu = require_gpu();
        check_sums<float>(gpu);
        check_sums<double>(gpu);
    }

    TEST_CASE("integer sums are exact at any size and start") {
        const Device gpu = require_gpu();
        check_sums<std::int32_t>(gpu);
        check_sums<std::uint32_t>(gpu);
        check_sums<std::int64_t>(gpu);
        check_sums<unsigned long long>(gpu);
    }

    TEST_CASE("a residual matches the CPU and has the same bits at any start and lda") {
        const Device gpu = require_gpu();
        using Shape = std::array<std::size_t, 2>;
        for (const auto [rows, columns] : {Shape{0, 0}, Shape{0, 5}, Shape{5, 0}, Shape{1, 1},
                                           Shape{301, 3}, Shape{33, 1025}, Shape{7, 9219}}) {
            check_residual<float>(gpu, rows, columns);
            check_residual<double>(gpu, rows, columns);
        }
    }
}

TEST_CASE("a residual with more rows than blocks is right") {
    check_residual<float>(require_gpu(), (std::size_t{1} << 20U) + 77, 5);
}

TEST_CASE("a sum has the same bits on every run while other sums compete with it") {
    const Device gpu = require_gpu();
    const Stream shared{gpu};
    std::array<std::future<int>, 4> threads;
    std::uint64_t seed = 0;
    for (auto& thread : threads) {
        const auto values = random_values<float>(20'000'003, ++seed);
        auto buffer = gpu.upload(values);
        const float first = kernels::sum(shared, buffer);
        check_total(values, first);
        thread = std::async(std::launch::async, [&, first, buffer = std::move(buffer)] {
            const Stream own{gpu};
            int same = 0;
            for (int run = 0; run < 300; ++run) {
                same += kernels::sum(run % 2 == 0 ? own : shared, buffer) == first ? 1 : 0;
            }
            return same;
        });
    }
    for (auto& thread : threads) {
        CHECK(thread.get() == 300);
    }
}

}  // namespace
}  // namespace gantry::test
