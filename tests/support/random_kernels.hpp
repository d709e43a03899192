#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace gantry::test {

struct RandomParam {
    std::string type;
    std::size_t size;
};

/// Kernels `k0`, `k1` and so on, with parameters `p0`, `p1` and so on of every kind. Every other
/// one is `extern "C"`.
struct RandomKernels {
    std::string code;
    std::vector<std::vector<RandomParam>> params;
};

RandomKernels random_kernels(std::size_t count, std::uint64_t seed);

}  // namespace gantry::test
