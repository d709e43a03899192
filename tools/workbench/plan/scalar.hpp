#pragma once

#include <gantry/value.hpp>

#include <string_view>

namespace gantry::workbench {

/// `f32:2`, `ptr:0x1000`, `hex:0a0b`, or a bare number, which takes its parameter's type.
Value parse_scalar(std::string_view text);

}  // namespace gantry::workbench
