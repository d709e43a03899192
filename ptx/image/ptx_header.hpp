#pragma once

#include "ptx/image/arch.hpp"

#include <string_view>

/// The two directives that every PTX module starts with, `.version` and `.target`.
namespace gantry::detail {

bool starts_as_ptx(std::string_view text);

Arch read_ptx_target(std::string_view text, std::string_view file_name);

}  // namespace gantry::detail
