#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The headers that Gantry adds to NVRTC's. Names are relative to `built_in_folder`.
namespace gantry::detail {

/// The standard headers that device code can use.
inline constexpr std::string_view standard_folder = "std";

/// Stand-ins for those that only host code can, there only for a source that has host code.
inline constexpr std::string_view host_folder = "host";

/// What nvcc includes in every file.
inline constexpr std::string_view host_prelude = "nvcc.h";

/// A macro of the prelude's, which lets a host function be declared.
inline constexpr std::string_view kept_mark = "GANTRY_HOST";

inline constexpr std::string_view empty_header = "empty.h";

std::optional<std::string> built_in_header(std::string_view name);

/// Mends what keeps one of the toolkit's own headers from compiling.
void adapt_toolkit_header(std::string_view name, std::string& text);

/// For a name as it is included: `iostream`, `sys/time.h`.
bool is_host_header(std::string_view name);

}  // namespace gantry::detail
