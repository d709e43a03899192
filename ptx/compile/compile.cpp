#include <gantry/compile.hpp>

#include "ptx/compile/flags.hpp"
#include "ptx/compile/nvrtc.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/log.hpp"
#include "ptx/host/wording.hpp"
#include "ptx/image/cubin.hpp"
#include "ptx/image/image.hpp"

#include <chrono>

namespace gantry {

Image compile(const Source& source, const CompileOptions& options) {
    const detail::Arch arch = detail::chosen_arch(options);
    const auto settings = detail::nvrtc_settings(options, arch);

    const auto start = std::chrono::steady_clock::now();
    detail::NvrtcOutput output = detail::run_nvrtc(source.code(), source.name(), settings);
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    detail::log_debug("compiled {} in {:.0f} ms: {}", source.name(), took.count(),
                      detail::joined(settings.flags, " "));
    if (!output.log.empty()) {
        detail::log_warning("{}", output.log);
    }
    if (output.cubin.empty()) {
        detail::fail(ErrorCode::bad_request,
                     "with the options '{}' NVRTC makes no cubin of {}, so its layouts are unknown",
                     detail::joined(options.options, " "), source.name());
    }

    detail::Cubin cubin = detail::read_cubin(output.cubin, source.name());
    return detail::make_image({.name = source.name(),
                               .arch = arch,
                               .cubin = arch.is_virtual ? std::string{} : std::move(output.cubin),
                               .ptx = std::move(output.ptx),
                               .contents = std::move(cubin.contents),
                               .log = std::move(output.log)});
}

}  // namespace gantry
