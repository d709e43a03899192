#include "ptx/compile/source_origin.hpp"

#include "ptx/compile/compile.hpp"
#include "ptx/compile/flags.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/image/ptx_debug.hpp"
#include "ptx/image/ptx_module.hpp"

#include <algorithm>

namespace gantry::detail {

SourceOrigin::SourceOrigin(Job job, const Product& product, Arch arch)
    : CompiledOrigin{product.probes, product.instances},
      job_{std::move(job)},
      arch_{std::move(arch)} {
    std::ranges::copy_if(product.dependencies, std::back_inserter(users_headers_),
                         [](const Dependency& one) { return one.root == Root::working_folder; });
}

void SourceOrigin::check_headers_unchanged() const {
    if (std::vector<Dependency> headers = users_headers_; !recheck(headers, job_.surroundings)) {
        fail(ErrorCode::bad_input,
             "a header of {} has changed since it was compiled; compile it again", job_.name);
    }
}

DebugInfo SourceOrigin::fetch_debug_info() const {
    const Product product = compile_job(debug_job(job_)).product;
    check_headers_unchanged();
    check_succeeded(product);
    return read_ptx_debug_info(product.ptx, job_.name, read_ptx(product.ptx, job_.name));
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
