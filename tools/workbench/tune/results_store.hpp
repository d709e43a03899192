#pragma once

#include "launcher/tuning/results.hpp"
#include "tools/workbench/exclusive.hpp"
#include "tools/workbench/interrupt.hpp"

#include <chrono>
#include <functional>
#include <string>

namespace gantry::workbench {

bool holds_results(const std::string& path);

/// Empty if there is no such file yet.
detail::TuningFile stored_results(const std::string& path);

/// Adds searches to a file that other ranks may be adding to. `then` sees all of it before any of
/// them can add more.
void store_results(const std::string& path, const std::vector<detail::TuningSearch>& searches,
                   const std::function<void(const detail::TuningFile&)>& then = {});

/// Stores each variant as it is measured, and what is left on Ctrl-C.
class Journal {
public:
    Journal(std::string path, detail::TuningSearch search);

    /// The last is left for `save`, so that only one rank's `then` sees the search complete.
    void add(detail::TriedVariant variant, bool is_last);
    void save(const std::function<void(const detail::TuningFile&)>& then = {});

    /// Takes the whole search out of the file, since its verdicts are worth nothing.
    void discard();

private:
    using Clock = std::chrono::steady_clock;

    std::string path_;
    detail::TuningSearch unsaved_;
    Clock::time_point next_save_{};
    OnInterrupt last_save_;
};

}  // namespace gantry::workbench
