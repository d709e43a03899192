#include "tools/cli/report_place.hpp"

#include "launcher/captures/capture_file.hpp"
#include "launcher/tuning/results.hpp"
#include "ptx/host/descriptor.hpp"
#include "ptx/host/fail.hpp"
#include "tools/abi/lock/lock_file.hpp"
#include "tools/cli/output.hpp"

#include <fcntl.h>

#include <filesystem>

namespace gantry::cli {

void check_is_free_for_report(const std::string& output) {
    check_is_no_code(output);
    if (std::error_code absent;
        output == "-" || !std::filesystem::is_regular_file(output, absent)) {
        return;
    }
    const auto file = detail::Descriptor::open(output, O_RDONLY);
    const std::string start = file ? file.read_at(0, std::size_t{1} << 16U) : "";
    if (abi::starts_as_lock(start) || detail::starts_as_tuning(start) ||
        detail::starts_as_capture(start)) {
        detail::fail(ErrorCode::bad_request,
                     "the output {} holds a lock, tuning results or a capture, and is left alone",
                     output);
    }
}

}  // namespace gantry::cli
