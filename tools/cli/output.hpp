#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace gantry::cli {

void check_one_standard_output(bool prints_json, std::string_view flag, std::string_view output);

void check_is_no_input(const std::string& output, std::span<const std::string> inputs);

/// An output's flag may have taken the first file of a shell's pattern. So this refuses a file that
/// is named as code, unless its extension is one of the command's `own`.
void check_is_no_code(const std::string& output, std::initializer_list<std::string_view> own = {});

/// A file is replaced whole or not at all. A link is followed, a device or pipe is written to, and
/// `-` is standard output.
void write_output(const std::string& output, std::string_view bytes);

}  // namespace gantry::cli
