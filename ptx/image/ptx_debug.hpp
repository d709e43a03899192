#pragma once

#include "ptx/image/contents.hpp"

#include <string_view>

namespace gantry::detail {

/// Assembles the DWARF that PTX holds as lists of numbers, and reads it.
DebugInfo read_ptx_debug_info(std::string_view text, std::string_view file_name,
                              const Contents& contents);

}  // namespace gantry::detail
