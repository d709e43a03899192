#pragma once

#include "ptx/image/contents.hpp"

#include <string_view>
#include <unordered_set>

/// What a PTX module declares. Its instructions are left to the compiler that loads it.
namespace gantry::detail {

/// For the start of a file, which may end anywhere.
bool starts_as_ptx(std::string_view text);

/// The text has `\n` for each line end.
Contents read_ptx(std::string_view text, std::string_view file_name);

/// Each name, as often as it is written before the debug sections.
std::unordered_multiset<std::string_view> names_in_ptx_code(std::string_view text);

}  // namespace gantry::detail
