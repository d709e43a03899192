#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

/// The text that a host's build reads.
namespace gantry::embed {

/// C, and C++, that defines `const char symbol[]` and `const size_t symbol_size`.
std::string c_definition(const std::string& symbol, std::string_view bytes);

/// A rule for Make or Ninja.
std::string depfile(const std::filesystem::path& output,
                    const std::set<std::filesystem::path>& inputs);

}  // namespace gantry::embed
