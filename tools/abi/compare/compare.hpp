#pragma once

#include "tools/abi/model.hpp"
#include "tools/abi/report/report.hpp"

#include <span>

namespace gantry::abi {

/// Inputs with one path are compared with each other, and the rest of each side as one.
Report compare(std::span<const Input> before, std::span<const Input> after);

}  // namespace gantry::abi
