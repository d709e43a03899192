#include "tools/cli/output.hpp"

#include "ptx/host/descriptor.hpp"
#include "ptx/host/fail.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace gantry::cli {

namespace fs = std::filesystem;

void check_one_standard_output(bool prints_json, std::string_view flag, std::string_view output) {
    if (prints_json && output == "-") {
        detail::fail(ErrorCode::bad_request, "--json and {} - would both write to standard output",
                     flag);
    }
}

void check_is_no_input(const std::string& output, std::span<const std::string> inputs) {
    for (const std::string& file : inputs) {
        if (std::error_code absent; fs::equivalent(file, output, absent)) {
            detail::fail(ErrorCode::bad_request, "the output {} is also an input", output);
        }
    }
}

void check_is_no_code(const std::string& output, std::initializer_list<std::string_view> own) {
    constexpr std::array extensions{".cu",    ".cuh",    ".c",   ".cc",    ".cpp",
                                    ".cxx",   ".h",      ".hpp", ".cubin", ".ptx",
                                    ".ltoir", ".fatbin", ".o",   ".a",     ".so"};
    const std::string extension = fs::path{output}.extension();
    if (std::error_code absent; std::ranges::count(extensions, extension) != 0 &&
                                std::ranges::count(own, extension) == 0 &&
                                fs::exists(output, absent)) {
        detail::fail(ErrorCode::bad_request, "the output {} is named as code, and is left alone",
                     output);
    }
}

void write_output(const std::string& output, std::string_view bytes) {
    if (output == "-") {
        fmt::print("{}", bytes);
        return;
    }
    try {
        const fs::file_status before = fs::status(output);
        if (!fs::exists(before)) {
            detail::replace_file(output, bytes);
        } else if (fs::is_regular_file(before)) {
            const fs::path file = fs::canonical(output);
            detail::replace_file(file, bytes);
            fs::permissions(file, before.permissions());
        } else if (!(std::ofstream{output, std::ios::binary} << bytes << std::flush)) {
            detail::throw_errno();
        }
    } catch (const std::system_error& error) {
        detail::fail(ErrorCode::bad_input, "cannot write '{}': {}", output, error.code().message());
    }
}

}  // namespace gantry::cli
