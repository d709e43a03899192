#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace gantry::detail {

void check_size_limit(std::string_view name, std::size_t size, std::size_t limit);

/// The whole of a file or pipe. One with more than `limit` bytes is refused.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

}  // namespace gantry::detail
