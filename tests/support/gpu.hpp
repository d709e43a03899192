#pragma once

#include "tests/support/checks.hpp"

#include <gantry/gantry.hpp>

#include <cstddef>
#include <cstdint>
#include <random>
#include <type_traits>
#include <vector>

namespace gantry::test {

/// Without a GPU, or without this much free memory on it, the test program ends here as skipped,
/// or as failed if GANTRY_REQUIRE_GPU is 1.
Device require_gpu(std::size_t gibibytes = 0);

/// Floats in [-1, 1), or integers over their whole range.
template <class T>
std::vector<T> random_values(std::size_t count, std::uint64_t seed) {
    std::mt19937_64 random{seed};
    std::vector<T> values(count);
    for (T& value : values) {
        if constexpr (std::is_floating_point_v<T>) {
            value = std::uniform_real_distribution<T>{-1, 1}(random);
        } else {
            value = static_cast<T>(random());
        }
    }
    return values;
}

/// Values on the device that start `start` elements into their allocation and end with it, so
/// that compute-sanitizer sees any access past their end.
template <class T>
class Placed {
public:
    Placed(const Device& gpu, const std::vector<T>& values, std::size_t start)
        : buffer_{gpu.allocate<T>(start + values.size())}, start_{start} {
        gpu.upload(std::vector<T>(start, guard), buffer_.view(0, start));
        gpu.upload(values, view());
    }

    [[nodiscard]] DeviceSpan<T> view() { return buffer_.view(start_, buffer_.size() - start_); }

    /// Also checks that nothing wrote before the start.
    [[nodiscard]] std::vector<T> download(const Device& gpu) {
        CHECK(gpu.download(buffer_.view(0, start_)) == std::vector<T>(start_, guard));
        return gpu.download(view());
    }

private:
    static constexpr T guard = 77;
    Buffer<T> buffer_;
    std::size_t start_;
};

inline bool is_hopper_or_later(const Device& gpu) {
    return std::stoi(gpu.arch().substr(3)) >= 90;
}

}  // namespace gantry::test
