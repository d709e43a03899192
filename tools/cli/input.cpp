#include "tools/cli/input.hpp"

#include "launcher/device_info.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/file.hpp"
#include "ptx/image/image.hpp"

#include <gantry/device.hpp>

#include <algorithm>
#include <array>

namespace gantry::cli {
namespace {

/// Content decides what a file is. But an empty or mangled cubin has none to go by, and should
/// not be compiled as if it were source.
bool is_named_as_compiled_code(const std::filesystem::path& file) {
    constexpr std::array extensions{".cubin", ".ptx", ".fatbin", ".o", ".a", ".so"};
    return std::ranges::count(extensions, file.extension().string()) != 0;
}

Define parse_define(const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) {
        return {.name = text};
    }
    return {.name = text.substr(0, equals), .value = text.substr(equals + 1)};
}

Input compile_input(const Source& source, const CompileFlags& flags) {
    CompileOptions options{.arch = flags.arch, .options = flags.nvrtc_options};
    options.include_dirs.assign(flags.include_dirs.begin(), flags.include_dirs.end());
    std::ranges::transform(flags.defines, std::back_inserter(options.defines), parse_define);

    std::string reason;
    if (flags.arch.empty() && Device::count() == 0) {
        reason = " (the default with no GPU; --arch chooses)";
    } else if (flags.arch.empty()) {
        const detail::DeviceInfo gpu = detail::device_info(0);
        options.arch = to_string(gpu.arch);
        reason = fmt::format(" ({})", gpu.name);
    }

    const Image image = compile(source, options);
    if (!image.log().empty()) {
        fmt::print(stderr, "{}\n", image.log());
    }
    return {image, "compiled for " + image.arch() + reason};
}

}  // namespace

Input open_input(const std::filesystem::path& file, const CompileFlags& flags) {
    // Read once, since the file may be a pipe.
    std::string bytes = detail::read_file(file, detail::max_image_bytes);
    if (!detail::starts_as_compiled_code(bytes) && !is_named_as_compiled_code(file)) {
        return compile_input(Source::text(bytes, file.string()), flags);
    }

    const Image image = detail::parse_image(std::move(bytes), file.string());
    if (!flags.arch.empty() && flags.arch != image.arch()) {
        detail::fail(ErrorCode::bad_request, "{} has code for {}, not for {}", image.name(),
                     image.arch(), flags.arch);
    }
    return {image, (image.cubin().empty() ? "PTX for " : "cubin for ") + image.arch()};
}

}  // namespace gantry::cli
