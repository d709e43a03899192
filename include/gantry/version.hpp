#pragma once

#include <gantry/detail/linkage.h>

#include <string_view>

namespace gantry {

/// Of the library that is running, as `1.2.3`.
[[nodiscard]] GANTRY_API std::string_view version() noexcept;

}  // namespace gantry
