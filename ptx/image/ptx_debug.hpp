#pragma once

#include "ptx/image/contents.hpp"

#include <string_view>

namespace gantry::detail {

struct PtxDebugSections {
    std::string info;
    std::string abbreviations;
    std::string strings;
};

PtxDebugSections debug_sections_in(std::string_view text, std::string_view file_name);

/// Assembles the DWARF that PTX holds as lists of numbers, and reads it.
DebugInfo read_ptx_debug_info(std::string_view text, std::string_view file_name,
                              const Contents& contents);

}  // namespace gantry::detail
