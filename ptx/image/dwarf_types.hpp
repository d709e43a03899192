#pragma once

#include "ptx/image/contents.hpp"
#include "ptx/image/dwarf_entries.hpp"

namespace gantry::detail {

/// The names and types of the parameters of the kernels in `contents`. A type that is nested more
/// than 64 deep, or that makes no sense, comes back as unknown.
DebugInfo read_debug_info(const DwarfSections& sections, const Contents& contents);

}  // namespace gantry::detail
