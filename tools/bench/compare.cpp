#include "tools/bench/compare.hpp"

#include <algorithm>
#include <vector>

namespace gantry::bench {
namespace {

double median(std::vector<double> samples) {
    std::ranges::sort(samples);
    return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

}  // namespace

Times compare(int rounds, const Sample& gantry, const Sample& baseline) {
    for (int round = 0; round < rounds / 10; ++round) {
        gantry();
        baseline();
    }
    std::vector<double> ours;
    std::vector<double> theirs;
    for (int round = 0; round < rounds; ++round) {
        if (round % 2 == 0) {
            ours.push_back(gantry());
            theirs.push_back(baseline());
        } else {
            theirs.push_back(baseline());
            ours.push_back(gantry());
        }
    }
    return {.gantry = median(ours), .baseline = median(theirs)};
}

}  // namespace gantry::bench
