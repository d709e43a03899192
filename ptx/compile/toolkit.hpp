#pragma once

#include <filesystem>
#include <vector>

/// Where the CUDA toolkit keeps its files.
namespace gantry::detail {

/// The files that may be NVRTC, in the order to try them.
std::vector<std::filesystem::path> nvrtc_candidates();

/// The header folders that belong with this NVRTC library. Empty if they are not installed.
std::vector<std::filesystem::path> toolkit_include_dirs(const std::filesystem::path& nvrtc_file);

}  // namespace gantry::detail
