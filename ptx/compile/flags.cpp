#include "ptx/compile/flags.hpp"

#include "ptx/host/fail.hpp"
#include "ptx/host/wording.hpp"
#include "ptx/types/spelling.hpp"

#include <algorithm>
#include <array>

namespace gantry::detail {
namespace {

bool is_one_line(std::string_view text) {
    return text.find_first_of(std::string_view{"\r\n\0", 3}) == std::string_view::npos;
}

/// `TILE` or `SQUARE(x)`.
bool is_macro_name(std::string_view text) {
    const std::size_t open = text.find('(');
    return is_identifier(text.substr(0, open)) && is_one_line(text) &&
           (open == std::string_view::npos || text.find_first_of(")=") == text.size() - 1);
}

/// NVRTC reads a header of its own before the source. These are the macros that it looks at.
bool steers_builtin_header(std::string_view name) {
    return name == "NDEBUG" || name.starts_with('_') || name.starts_with("CUDA");
}

void add_define(NvrtcSettings& settings, const Define& define) {
    if (!is_macro_name(define.name)) {
        fail(ErrorCode::bad_request, "'{}' is not a macro name", printable(define.name));
    }
    if (!is_one_line(define.value) || define.value.ends_with('\\')) {
        fail(ErrorCode::bad_request,
             "the value of the macro {} must be one line, with no NUL and no backslash at its end",
             define.name);
    }
    if (steers_builtin_header(define.name)) {
        settings.flags.push_back(fmt::format("--define-macro={}={}", define.name, define.value));
        return;
    }
    // As a flag, a macro such as T would break that header. A pre-included file comes after it,
    // and a file for each macro keeps one value's open comment from swallowing the next.
    std::string file = fmt::format("gantry-define-{}", settings.headers.size() + 1);
    settings.flags.push_back("--pre-include=" + file);
    settings.headers.push_back(
        {std::move(file), fmt::format("#define {} {}\n", define.name, define.value)});
}

std::string include_flag(const std::filesystem::path& folder) {
    if (folder.empty() || !is_one_line(folder.native())) {
        fail(ErrorCode::bad_request, "'{}' cannot be an include folder",
             printable(folder.native()));
    }
    return "--include-path=" + folder.string();
}

std::string checked_option(const std::string& option) {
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

/// NVRTC writes the name into a line of source, which it must not get out of.
std::string checked_instance(const std::string& name) {
    const auto has = [&](std::string_view text) { return name.find(text) != std::string::npos; };
    if (name.empty() || !is_one_line(name) || name.find_first_of(";#\\\"") != std::string::npos ||
        has("//") || has("/*") || has("_Pragma")) {
        fail(ErrorCode::bad_request, "'{}' is not the name of a template's instance",
             printable(name));
    }
    return name;
}

/// Those that would keep debug information out of the PTX, or write a file a second time.
bool hinders_debug_info(std::string_view option) {
    constexpr std::array<std::string_view, 12> names{
        "G",    "device-debug", "lineinfo",      "generate-line-info",
        "dopt", "Ofc",          "Ofast-compile", "fdevice-time-trace",
        "time", "pch",          "create-pch",    "use-pch"};
    option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
    return std::ranges::count(names, option.substr(0, option.find_first_of("= "))) != 0;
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

NvrtcSettings nvrtc_settings(const CompileOptions& options, const Arch& arch) {
    NvrtcSettings settings;
    std::vector<std::string>& flags = settings.flags;
    flags = {"--gpu-architecture=" + to_string(arch), "--device-int128"};
    if (options.fast_math) {
        flags.emplace_back("--use_fast_math");
    }
    for (const Define& define : options.defines) {
        add_define(settings, define);
    }
    const auto to_flags = std::back_inserter(flags);
    std::ranges::transform(options.include_dirs, to_flags, include_flag);
    std::ranges::transform(options.options, to_flags, checked_option);
    std::ranges::transform(nvrtc_info().include_dirs, to_flags, include_flag);
    std::ranges::transform(options.instantiate, std::back_inserter(settings.names),
                           checked_instance);
    return settings;
}

NvrtcSettings debug_settings(CompileOptions options) {
    std::erase_if(options.options, hinders_debug_info);
    options.options.emplace_back("--device-debug");
    Arch arch = chosen_arch(options);
    arch.is_virtual = true;
    return nvrtc_settings(options, arch);
}

}  // namespace gantry::detail
