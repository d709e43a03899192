#include <gantry/compile.hpp>

#include "ptx/compile/flags.hpp"
#include "ptx/compile/nvrtc.hpp"
#include "ptx/compile/probes.hpp"
#include "ptx/compile/source_origin.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/log.hpp"
#include "ptx/host/wording.hpp"
#include "ptx/image/cubin.hpp"
#include "ptx/image/image.hpp"

#include <algorithm>
#include <chrono>

namespace gantry {
namespace detail {
namespace {

/// If the compiler has anything to say about the probes, the source is compiled without them.
NvrtcOutput run_with_probes(const Source& source, const NvrtcSettings& settings,
                            const std::vector<std::string>& kernels) {
    const auto blames_probes = [](std::string_view log) {
        return log.find(probe_mark) != std::string_view::npos;
    };
    if (!kernels.empty()) {
        NvrtcSettings probing = settings;
        std::ranges::transform(kernels, std::back_inserter(probing.names), probe_expression);
        try {
            NvrtcOutput output =
                run_nvrtc(source.code() + probe_declarations(kernels), source.name(), probing);
            if (!blames_probes(output.log)) {
                return output;
            }
        } catch (const Error& error) {
            if (!blames_probes(error.what())) {
                throw;
            }
        }
    }
    return run_nvrtc(source.code(), source.name(), settings);
}

/// The lowered names are those of the instances, and then of the probes if they were used.
std::shared_ptr<const Origin> make_origin(const Source& source, const CompileOptions& options,
                                          const std::vector<std::string>& kernels,
                                          const std::vector<std::string>& lowered) {
    const std::size_t count = options.instantiate.size();
    NameMap instances;
    NameMap probes;
    for (std::size_t i = 0; i < lowered.size(); ++i) {
        (i < count ? instances[options.instantiate[i]] : probes[kernels[i - count]]) = lowered[i];
    }
    return std::make_shared<const SourceOrigin>(source, options, std::move(probes),
                                                std::move(instances));
}

}  // namespace
}  // namespace detail

Image compile(const Source& source, const CompileOptions& options) {
    using detail::Code;
    const detail::Arch arch = detail::chosen_arch(options);
    const auto settings = detail::nvrtc_settings(options, {arch.number, arch.suffix});
    const std::vector<std::string> kernels = detail::likely_c_kernels(source.code());

    const auto start = std::chrono::steady_clock::now();
    detail::NvrtcOutput output = detail::run_with_probes(source, settings, kernels);
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    detail::log_debug("compiled {} in {:.0f} ms: {}", source.name(), took.count(),
                      detail::joined(settings.flags, " "));
    if (!output.log.empty()) {
        detail::log_warning("{}", output.log);
    }
    // A virtual architecture is compiled as the real one too, which finds what ptxas would refuse.
    if (output.cubin.empty()) {
        detail::fail(ErrorCode::bad_request,
                     "with the options '{}' NVRTC makes no cubin of {}, so its layouts are unknown",
                     detail::joined(options.options, " "), source.name());
    }

    const auto origin = detail::make_origin(source, options, kernels, output.lowered_names);
    detail::Builds builds{std::make_shared<const Code>(
        source.name(), detail::Arch{arch.number, arch.suffix, true}, std::move(output.ptx),
        std::nullopt, Code::Relatives{.origin = origin})};
    if (!arch.is_virtual) {
        detail::Contents contents = detail::read_cubin(output.cubin, source.name());
        builds.insert(builds.begin(), std::make_shared<const Code>(
                                          source.name(), arch, std::move(output.cubin),
                                          std::move(contents), Code::Relatives{builds[0], origin}));
    }
    return detail::make_image(source.name(), {std::move(builds)}, std::move(output.log));
}

}  // namespace gantry
