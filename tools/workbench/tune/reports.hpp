#pragma once

#include "launcher/tuning/results.hpp"

#include <string>
#include <vector>

namespace gantry::workbench {

/// The right ones from the fastest on, and then the rest.
std::vector<const detail::TriedVariant*> ranked(const detail::TuningSearch& search);

/// `ROWS=8 COLS=16`, or for a search with no named sizes `size 128`.
std::string size_text(const detail::TuningSearch& search);

/// `312 µs`, `1.25 ms`.
std::string time_text(double microseconds);

/// One page that needs no other file, and has no script.
std::string html_report(const detail::TuningFile& file);

/// A row for each variant, as in RFC 4180.
std::string csv_report(const detail::TuningFile& file);

}  // namespace gantry::workbench
