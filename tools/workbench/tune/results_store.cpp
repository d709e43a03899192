#include "tools/workbench/tune/results_store.hpp"

#include "ptx/os/file.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/arrays/array_file.hpp"
#include "tools/workbench/output_file.hpp"

namespace gantry::workbench {

bool holds_results(const std::string& path) {
    std::error_code absent;
    return std::filesystem::is_regular_file(path, absent) &&
           starts_as(Content::tuning, DataFile{path}.start(detail::telling_bytes));
}

detail::TuningFile stored_results(const std::string& path) {
    if (std::error_code absent;
        !std::filesystem::exists(path, absent) || std::filesystem::is_empty(path, absent)) {
        return {};
    }
    return detail::parse_tuning(detail::read_file(path, detail::max_tuning_bytes), path);
}

void store_results(const std::string& path, const std::vector<detail::TuningSearch>& searches,
                   const std::function<void(const detail::TuningFile&)>& then) {
    const Uninterrupted whole;
    const Exclusive turn{path, "turn"};
    detail::TuningFile file = stored_results(path);
    for (const detail::TuningSearch& search : searches) {
        file.merge(search);
    }
    const std::string text = tuning_text(file);
    detail::check_size_limit(path, text.size(), detail::max_tuning_bytes);
    write_text({path, Content::tuning}, text);
    if (then) {
        then(file);
    }
}

Journal::Journal(std::string path, detail::TuningSearch search)
    : path_{std::move(path)}, unsaved_{std::move(search)}, last_save_{[this] {
          if (!unsaved_.variants.empty()) {
              save();
          }
          fmt::print(
              stderr,
              "\nInterrupted. What was measured is in {}; the same command goes on from there.\n",
              detail::printable(path_));
      }} {}

void Journal::add(detail::TriedVariant variant, bool is_last) {
    const Uninterrupted whole;
    unsaved_.variants.push_back(std::move(variant));
    if (!is_last && Clock::now() >= next_save_) {
        save();
    }
}

void Journal::discard() {
    const Uninterrupted whole;
    const Exclusive turn{path_, "turn"};
    unsaved_.variants.clear();
    detail::TuningFile file = stored_results(path_);
    if (std::erase_if(file.searches, [&](auto& one) { return one.is_same_as(unsaved_); }) != 0) {
        write_text({path_, Content::tuning}, tuning_text(file));
    }
}

void Journal::save(const std::function<void(const detail::TuningFile&)>& then) {
    const Uninterrupted whole;
    const Clock::time_point start = Clock::now();
    store_results(path_, {unsaved_}, then);
    unsaved_.variants.clear();
    // Once the file is large, saving it takes at most a tenth of the time.
    const Clock::duration took = Clock::now() - start;
    next_save_ = took < std::chrono::milliseconds{50} ? start : start + (10 * took);
}

}  // namespace gantry::workbench
