#pragma once

#include <chrono>
#include <functional>

namespace gantry::bench {

/// Seconds for one operation.
struct Times {
    double gantry;
    double baseline;
};

/// Does a batch of operations, and gives the seconds that one took.
using Sample = std::function<double()>;

template <class Work>
double seconds_for(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

/// The median of each side over `rounds` samples, after a warm-up. The sides take turns, and swap
/// their order each round, so that drift and caches favour neither.
Times compare(int rounds, const Sample& gantry, const Sample& baseline);

}  // namespace gantry::bench
