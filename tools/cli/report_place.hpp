#pragma once

#include <string>

namespace gantry::cli {

/// A report's flag may have taken the first file of a shell's pattern. So this refuses code, a
/// lock, tuning results and a capture.
void check_is_free_for_report(const std::string& output);

}  // namespace gantry::cli
