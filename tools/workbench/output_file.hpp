#pragma once

#include "ptx/host/descriptor.hpp"
#include "tools/workbench/interrupt.hpp"

#include <functional>
#include <optional>
#include <string>

namespace gantry::workbench {

/// A regular file that is replaced whole, or after a failure or Ctrl-C not at all. A link is
/// followed, and permissions are kept. Each failure is an `Error` that names the file.
class OutputFile {
public:
    explicit OutputFile(std::string path);

    /// `fill` may throw `std::system_error`.
    void write(const std::function<void(const detail::Descriptor&)>& fill);

    void finish();

private:
    void naming_failures(const std::function<void()>& work) const;

    std::string path_;
    std::optional<OnInterrupt> removal_;
    std::optional<detail::UnfinishedFile> file_;
};

/// Tries it, and leaves no trace.
inline void check_can_write(const std::string& path) {
    const OutputFile trial{path};
}

inline void write_text(const std::string& path, std::string_view text) {
    OutputFile file{path};
    file.write([&](const detail::Descriptor& open) { open.write_at(0, text); });
    file.finish();
}

/// Where a path leads, whether or not there is a file yet.
std::filesystem::path real_path(const std::string& path);

}  // namespace gantry::workbench
