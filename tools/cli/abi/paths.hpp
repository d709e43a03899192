#pragma once

#include <filesystem>
#include <string>

/// Paths as a lock has them, which hold in every checkout.
namespace gantry::cli {

/// What a lock's paths start from: its own folder, or the working one if it is a pipe or `-`.
std::filesystem::path folder_of_lock(const std::string& lock);

/// Relative to `folder`, unless it was typed as an absolute path to something installed.
std::string path_from(const std::filesystem::path& folder, const std::filesystem::path& typed);

}  // namespace gantry::cli
