#pragma once

#include <gantry/signature.hpp>
#include <gantry/variable.hpp>

#include <vector>

namespace gantry::detail {

/// What an image defines, each list sorted by symbol.
struct Contents {
    std::vector<Signature> kernels;
    std::vector<Variable> variables;
};

}  // namespace gantry::detail
