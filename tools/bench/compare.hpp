#pragma once

#include <functional>

namespace gantry::bench {

/// Seconds for one operation.
struct Times {
    double gantry;
    double baseline;
};

/// Does a batch of operations, and gives the seconds that one took.
using Sample = std::function<double()>;

/// The median of each side over `rounds` samples, after a warm-up. The sides take turns, and swap
/// their order each round, so that drift and caches favour neither.
Times compare(int rounds, const Sample& gantry, const Sample& baseline);

}  // namespace gantry::bench
