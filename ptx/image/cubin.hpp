#pragma once

#include "ptx/image/contents.hpp"

#include <string_view>

namespace gantry::detail {

Contents read_cubin(std::string_view bytes, std::string_view file_name);

DebugInfo read_cubin_debug_info(std::string_view bytes, std::string_view file_name,
                                const Contents& contents);

}  // namespace gantry::detail
