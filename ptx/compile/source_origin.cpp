#include "ptx/compile/source_origin.hpp"

#include "ptx/compile/compile.hpp"
#include "ptx/compile/flags.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/log.hpp"
#include "ptx/image/ptx_debug.hpp"
#include "ptx/image/ptx_module.hpp"
#include "ptx/types/demangle.hpp"

#include <algorithm>

namespace gantry::detail {
namespace {

std::string value_in(const NameMap& map, std::string_view key) {
    const auto found = map.find(key);
    return found == map.end() ? "" : found->second;
}

}  // namespace

SourceOrigin::SourceOrigin(Job job, const Product& product, Arch arch)
    : job_{std::move(job)},
      arch_{std::move(arch)},
      probes_{product.probes},
      instances_{product.instances} {
    std::ranges::copy_if(product.dependencies, std::back_inserter(users_headers_),
                         [](const Dependency& one) { return one.root == Root::working_folder; });
}

void SourceOrigin::check_headers_unchanged() const {
    if (std::vector<Dependency> headers = users_headers_; !recheck(headers, job_.surroundings)) {
        fail(ErrorCode::bad_input,
             "a header of {} has changed since it was compiled; compile it again", job_.name);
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
        const Product product = compile_job(debug_job(job_)).product;
        check_headers_unchanged();
        check_succeeded(product);
        DebugInfo by_declaration;
        for (auto& [symbol, params] :
             read_ptx_debug_info(product.ptx, job_.name, read_ptx(product.ptx, job_.name))) {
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
    Job job = job_;
    job.instances = {checked_instance(instance)};
    Compiled compiled = compile_job(std::move(job));
    check_headers_unchanged();
    return later_instances_.emplace(instance, image_of(std::move(compiled), arch_)).first->second;
}

}  // namespace gantry::detail
