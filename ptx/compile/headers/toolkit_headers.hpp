#pragma once

#include <string>
#include <string_view>

namespace gantry::detail {

/// Mends what keeps one of the toolkit's own headers from compiling with NVRTC. Its lines stay
/// where they are.
void adapt_toolkit_header(std::string_view name, std::string& text);

}  // namespace gantry::detail
