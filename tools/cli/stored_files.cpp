#include "tools/cli/stored_files.hpp"

#include "launcher/captures/capture_file.hpp"
#include "launcher/tuning/results.hpp"
#include "ptx/host/descriptor.hpp"
#include "ptx/host/fail.hpp"
#include "tools/abi/lock/lock_file.hpp"
#include "tools/cli/output.hpp"

#include <fcntl.h>

#include <array>
#include <filesystem>

namespace gantry::cli {
namespace {

struct StoredFormat {
    Stored kind;
    const char* name;
    bool (*starts)(std::string_view bytes);
};

constexpr std::array stored_formats{
    StoredFormat{Stored::lock, "a lock", abi::starts_as_lock},
    StoredFormat{Stored::tuning, "tuning results", detail::starts_as_tuning},
    StoredFormat{Stored::capture, "a capture", detail::starts_as_capture}};

}  // namespace

void check_is_not_stored(const std::string& output, std::optional<Stored> own) {
    if (std::error_code absent;
        output == "-" || !std::filesystem::is_regular_file(output, absent)) {
        return;
    }
    const auto file = detail::Descriptor::open(output, O_RDONLY);
    const std::string start = file ? file.read_at(0, std::size_t{1} << 16U) : "";
    const char* other = nullptr;
    for (const StoredFormat& format : stored_formats) {
        if (format.starts(start)) {
            // A user's text in one kind of file may be another's tag.
            if (format.kind == own) {
                return;
            }
            other = format.name;
        }
    }
    if (other != nullptr) {
        detail::fail(ErrorCode::bad_request, "the output {} holds {}, and is left alone", output,
                     other);
    }
}

void check_is_free_for_report(const std::string& output) {
    check_is_no_code(output);
    check_is_not_stored(output);
}

}  // namespace gantry::cli
