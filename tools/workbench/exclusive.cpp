#include "tools/workbench/exclusive.hpp"

#include "ptx/os/file.hpp"
#include "ptx/output/output.hpp"
#include "ptx/text/fail.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

namespace gantry::workbench {

Exclusive::Exclusive(const std::string& output, std::string_view subject) {
    const std::filesystem::path file = detail::real_path(output);
    path_ = file.parent_path() / fmt::format(".{}.gantry-{}", file.filename().native(), subject);
    try {
        do {
            file_ = detail::Descriptor::open(path_, O_RDWR | O_CREAT | O_NOFOLLOW);
            if (!file_) {
                detail::throw_errno();
            }
            while (!detail::try_lock(file_)) {
                std::this_thread::sleep_for(std::chrono::milliseconds{5});
            }
        } while (!detail::is_still_at(path_, file_));
    } catch (const std::system_error& error) {
        detail::fail(ErrorCode::bad_input,
                     "cannot lock '{}': {}; write the results to a folder that has file locks",
                     path_, error.code().message());
    }
}

Exclusive::~Exclusive() {
    // Gantry writes nothing to it, so one with content is someone's file.
    if (const auto status = detail::file_status(file_.number(), "");
        status && status->stamp.size == 0) {
        unlink(path_.c_str());
    }
}

}  // namespace gantry::workbench
