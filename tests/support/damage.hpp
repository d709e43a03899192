#pragma once

#include <doctest/doctest.h>

#include <random>
#include <string>
#include <string_view>

namespace gantry::test {

/// The fuzzers' own checks, on a few changes of each size.
inline void check_damaged(const std::string& good, void (*target)(std::string_view)) {
    std::mt19937 random{5};
    for (int round = 0; round < 150; ++round) {
        std::string damaged = good;
        for (int change = 0; change <= round % 6; ++change) {
            damaged[random() % damaged.size()] = good[random() % good.size()];
        }
        CHECK_NOTHROW(target(damaged));
    }
}

}  // namespace gantry::test
