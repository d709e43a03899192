#include "tools/workbench/output_file.hpp"

#include "ptx/host/fail.hpp"

#include <unistd.h>

#include <system_error>

namespace gantry::workbench {

namespace fs = std::filesystem;

OutputFile::OutputFile(std::string path) : path_{std::move(path)} {
    naming_failures([this] {
        const fs::file_status before = fs::status(path_);
        if (path_.empty() || path_.ends_with('/') ||
            (fs::exists(before) && !fs::is_regular_file(before))) {
            detail::fail(ErrorCode::bad_input, "cannot write '{}': it is not a regular file",
                         path_);
        }
        if (fs::exists(before) && access(path_.c_str(), W_OK) != 0) {
            detail::throw_errno();
        }
        const Uninterrupted whole;
        const std::string name = file_.emplace(real_path(path_)).present_name();
        removal_.emplace([name] { unlink(name.c_str()); });
        if (fs::exists(before)) {
            fs::permissions(name, before.permissions());
        }
    });
}

void OutputFile::naming_failures(const std::function<void()>& work) const {
    try {
        work();
    } catch (const std::system_error& error) {
        detail::fail(ErrorCode::bad_input, "cannot write '{}': {}", path_, error.code().message());
    }
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): the constructor has made it
void OutputFile::write(const std::function<void(const detail::Descriptor&)>& fill) {
    naming_failures([&] {
        fill(file_->descriptor());
        file_->close();
    });
}

void OutputFile::finish() {
    const Uninterrupted whole;
    naming_failures([this] { file_->finish(); });
}
// NOLINTEND(bugprone-unchecked-optional-access)

fs::path real_path(const std::string& path) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
    return error ? fs::path{path} : real;
}

}  // namespace gantry::workbench
