#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gantry::detail {

/// The text of `<cmath>`, `<stdint.h>` and the like for NVRTC, which has none.
std::optional<std::string> standard_header(std::string_view name);

/// The one that takes `std::name` from libcu++, or an empty text.
std::string_view standard_header_with(std::string_view name);

}  // namespace gantry::detail
