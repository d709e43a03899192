#include "ptx/compile/flags.hpp"

#include "ptx/compile/nvrtc.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/wording.hpp"

#include <algorithm>
#include <cctype>

namespace gantry::detail {
namespace {

bool is_one_line(std::string_view text) {
    return text.find_first_of(std::string_view{"\r\n\0", 3}) == std::string_view::npos;
}

bool is_identifier(std::string_view text) {
    const auto is_letter_or_digit = [](unsigned char c) {
        return c == '_' || std::isalnum(c) != 0;
    };
    return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0 &&
           std::ranges::all_of(text, is_letter_or_digit);
}

/// `TILE` or `SQUARE(x)`.
bool is_macro_name(std::string_view text) {
    const std::size_t open = text.find('(');
    return is_identifier(text.substr(0, open)) && is_one_line(text) &&
           (open == std::string_view::npos || text.find_first_of(")=") == text.size() - 1);
}

std::string define_flag(const Define& define) {
    if (!is_macro_name(define.name)) {
        fail(ErrorCode::bad_request, "'{}' is not a macro name", printable(define.name));
    }
    if (!is_one_line(define.value)) {
        fail(ErrorCode::bad_request, "the value of the macro {} must be one line, with no NUL",
             define.name);
    }
    return fmt::format("--define-macro={}={}", define.name, define.value);
}

std::string include_flag(const std::filesystem::path& folder) {
    if (folder.empty() || !is_one_line(folder.native())) {
        fail(ErrorCode::bad_request, "'{}' cannot be an include folder",
             printable(folder.native()));
    }
    return "--include-path=" + folder.string();
}

const std::string& checked_option(const std::string& option) {
    if (!is_one_line(option)) {
        fail(ErrorCode::bad_request, "the option '{}' must be one line, with no NUL",
             printable(option));
    }
    if (option.starts_with("-arch") || option.starts_with("--gpu-architecture")) {
        fail(ErrorCode::bad_request, "give the architecture as `arch`, not as the option '{}'",
             option);
    }
    return option;
}

}  // namespace

Arch chosen_arch(const CompileOptions& options) {
    const std::string_view text = options.arch.empty() ? default_arch : options.arch;
    const auto arch = parse_arch(text);
    const NvrtcInfo& nvrtc = nvrtc_info();
    if (arch && std::ranges::count(nvrtc.architectures, arch->number) != 0) {
        return *arch;
    }
    std::vector<std::string> known;
    known.reserve(nvrtc.architectures.size());
    for (const unsigned number : nvrtc.architectures) {
        known.push_back(to_string(Arch{number}));
    }
    fail(ErrorCode::bad_request, "unknown architecture '{}'; NVRTC {} has {}", printable(text),
         nvrtc.version, joined(known, ", "));
}

std::vector<std::string> nvrtc_flags(const CompileOptions& options, const Arch& arch) {
    // Layouts are read from the cubin, so a virtual architecture is compiled as the real one too.
    std::vector<std::string> flags{"--gpu-architecture=" + to_string({arch.number, arch.suffix}),
                                   "--device-int128"};
    if (options.fast_math) {
        flags.emplace_back("--use_fast_math");
    }
    const auto to_flags = std::back_inserter(flags);
    std::ranges::transform(options.defines, to_flags, define_flag);
    std::ranges::transform(options.include_dirs, to_flags, include_flag);
    std::ranges::transform(options.options, to_flags, checked_option);
    std::ranges::transform(nvrtc_info().include_dirs, to_flags, include_flag);
    return flags;
}

}  // namespace gantry::detail
