#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gantry::cli {

void check_one_standard_output(bool prints_json, std::string_view flag, std::string_view output);

void check_is_no_input(const std::string& output, std::span<const std::string> inputs);

/// For a report or a lock, whose flag may have taken the first file of a shell's pattern.
void check_is_no_code(const std::string& output);

/// A file is replaced whole or not at all. A link is followed, a device or pipe is written to, and
/// `-` is standard output.
void write_output(const std::string& output, std::string_view bytes);

}  // namespace gantry::cli
