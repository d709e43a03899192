#include "tools/cli/abi/paths.hpp"

#include <algorithm>

namespace gantry::cli {
namespace {

namespace fs = std::filesystem;

/// A project may lie in /usr/src or /opt too, so the lock must be outside the same package.
bool is_installed(const fs::path& path, const fs::path& folder) {
    const auto shared = std::distance(path.begin(), std::ranges::mismatch(path, folder).in1);
    return (path.native().starts_with("/usr/") || path.native().starts_with("/opt/")) && shared < 3;
}

}  // namespace

fs::path folder_of_lock(const std::string& lock) {
    std::error_code error;
    const fs::file_status status = fs::status(lock, error);
    if (lock == "-" || lock.starts_with("/dev/") ||
        (fs::exists(status) && !fs::is_regular_file(status))) {
        return fs::current_path();
    }
    const fs::path file = fs::weakly_canonical(fs::absolute(lock), error);
    return (error ? fs::absolute(lock) : file).parent_path();
}

std::string path_from(const fs::path& folder, const fs::path& typed) {
    if (typed.empty()) {
        return {};
    }
    const fs::path whole = fs::absolute(typed);
    if (typed.is_absolute() && is_installed(whole.lexically_normal(), folder)) {
        return typed;
    }
    // A link inside the project is kept, since it may lead elsewhere on another machine.
    std::error_code error;
    const fs::path as_typed = whole.lexically_normal().lexically_relative(folder);
    const fs::path resolved = (fs::weakly_canonical(whole.parent_path(), error) / whole.filename())
                                  .lexically_normal()
                                  .lexically_relative(folder);
    const auto steps_up = [](const fs::path& path) { return std::ranges::count(path, ".."); };
    const bool is_as_good =
        error || (steps_up(as_typed) <= steps_up(resolved) &&
                  (!fs::exists(whole, error) || fs::equivalent(folder / as_typed, whole, error)));
    std::string path = is_as_good ? as_typed : resolved;
    if (path.ends_with('/')) {
        path.pop_back();
    }
    return path;
}

}  // namespace gantry::cli
