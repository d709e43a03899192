#include "ptx/compile/source_origin.hpp"

#include "ptx/compile/flags.hpp"
#include "ptx/host/log.hpp"
#include "ptx/image/ptx_debug.hpp"
#include "ptx/image/ptx_module.hpp"
#include "ptx/types/demangle.hpp"

#include <gantry/error.hpp>

namespace gantry::detail {
namespace {

std::string value_in(const NameMap& map, std::string_view key) {
    const auto found = map.find(key);
    return found == map.end() ? "" : found->second;
}

}  // namespace

SourceOrigin::SourceOrigin(Source source, CompileOptions options, NameMap probes, NameMap instances)
    : source_{std::move(source)},
      options_{std::move(options)},
      probes_{std::move(probes)},
      instances_{std::move(instances)} {
    // The host may change folder before the next compile.
    for (std::filesystem::path& folder : options_.include_dirs) {
        std::error_code error;
        const auto absolute = std::filesystem::absolute(folder, error);
        folder = error ? folder : absolute;
    }
}

std::string SourceOrigin::probe_for(std::string_view symbol) const {
    return value_in(probes_, symbol);
}

std::string SourceOrigin::symbol_for(std::string_view instance) const {
    return value_in(instances_, instance);
}

DebugInfo SourceOrigin::compile_debug_info() const {
    try {
        const std::string ptx =
            run_nvrtc(source_.code(), source_.name(), debug_settings(options_)).ptx;
        log_debug("compiled {} again for its names and members", source_.name());
        DebugInfo by_declaration;
        for (auto& [symbol, params] :
             read_ptx_debug_info(ptx, source_.name(), read_ptx(ptx, source_.name()))) {
            by_declaration.emplace(declaration_of(symbol), std::move(params));
        }
        return by_declaration;
    } catch (const Error& error) {
        log_warning("parameter names and struct members are unknown: {}", error.what());
        return {};
    }
}

std::optional<Declarations> SourceOrigin::debug_info_for(std::string_view symbol) const {
    // A symbol in an anonymous namespace may change from one compile to the next.
    return declarations_in(debug_info_.get([this] { return compile_debug_info(); }),
                           declaration_of(symbol));
}

Image SourceOrigin::with_instance(const std::string& instance) const {
    const std::scoped_lock lock{later_mutex_};
    if (const auto known = later_instances_.find(instance); known != later_instances_.end()) {
        return known->second;
    }
    CompileOptions options = options_;
    options.instantiate = {instance};
    return later_instances_.emplace(instance, compile(source_, options)).first->second;
}

}  // namespace gantry::detail
