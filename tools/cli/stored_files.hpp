#pragma once

#include <optional>
#include <string>

namespace gantry::cli {

/// What users keep, and may not be able to make again.
enum class Stored : unsigned char { lock, tuning, capture };

/// Refuses an output that holds one of them, unless it is of the `own` kind that will be written.
void check_is_not_stored(const std::string& output, std::optional<Stored> own = {});

/// Refuses code too.
void check_is_free_for_report(const std::string& output);

}  // namespace gantry::cli
