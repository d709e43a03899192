#pragma once

#include <cstddef>

namespace gantry::workbench {

/// This process among those that `mpirun` or `srun` started. Ranks share nothing but files.
struct Rank {
    std::size_t index{0};
    std::size_t count{1};
    std::size_t on_node{0};  ///< its index among those on this machine
};

Rank own_rank();

}  // namespace gantry::workbench
