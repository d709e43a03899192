#include "tools/cli/workbench/watching.hpp"

#include "tools/cli/workbench/request.hpp"
#include "tools/workbench/plan/words.hpp"

#include <fcntl.h>

#include <thread>

namespace gantry::cli {

namespace {

void add_files_in(const workbench::PlanWords& all, std::vector<std::string>& paths) {
    using workbench::parse_assignment;
    for (const auto* words : {&all.arguments, &all.variables}) {
        for (const std::string& word : *words) {
            const std::string value = parse_assignment(word).value;
            for (const std::string& item :
                 value.starts_with('{') ? workbench::items_in_braces(value) : std::vector{value}) {
                if (const auto buffer = workbench::parse_buffer(item);
                    buffer && buffer->fill == workbench::Fill::file) {
                    paths.push_back(buffer->file.path);
                }
            }
        }
    }
    for (const std::string& word : all.references) {
        paths.push_back(workbench::parse_array_name(parse_assignment(word).value).path);
    }
}

}  // namespace

// From the words and not from a plan, since mending a file must end an error too.
WatchedFiles::WatchedFiles(const WorkRequest& request) : paths_{code_files(request)} {
    const std::vector<Define> defines = options_from(request.flags).defines;
    for (const workbench::Size& size : workbench::Sizes{request.sizes}.all) {
        add_files_in(with_values(request.words, workbench::Constants{defines, size}), paths_);
    }
    seen_ = stamps();
}

WatchedFiles::Stamps WatchedFiles::stamps() const {
    Stamps now;
    for (const std::string& path : paths_) {
        now.push_back(
            detail::file_status(AT_FDCWD, path.c_str()).value_or(detail::FileStatus{}).stamp);
    }
    return now;
}

Image WatchedFiles::compile(const Source& source, const CompileOptions& options) {
    // That of a capture is in no file.
    if (std::ranges::count(paths_, source.name()) == 0) {
        return gantry::compile(source, options);
    }
    if (!source_) {
        source_ = std::make_unique<detail::WatchedSource>(source.name(), options);
    }
    is_compiled_ = true;
    return source_->compile();
}

void WatchedFiles::wait_for_change() {
    const auto pause = [] { std::this_thread::sleep_for(std::chrono::milliseconds{50}); };
    // A run that failed before its compile has left the source looking changed.
    const bool knows_headers = std::exchange(is_compiled_, false);
    while (stamps() == seen_ && !(knows_headers && source_->has_changed())) {
        pause();
    }
    const auto state = [this] {
        return std::pair{stamps(),
                         source_ ? source_->snapshot() : std::vector<detail::Dependency>{}};
    };
    auto now = state();
    auto before = now;
    do {
        pause();
        before = std::exchange(now, state());
    } while (before != now);
    seen_ = now.first;
}

}  // namespace gantry::cli
