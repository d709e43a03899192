#pragma once

#include "ptx/compile/job.hpp"
#include "ptx/compile/product.hpp"
#include "ptx/image/compiled_origin.hpp"

#include <map>
#include <mutex>
#include <string>

namespace gantry::detail {

/// Keeps a job, to compile it again when more is asked of its image.
class SourceOrigin final : public CompiledOrigin {
public:
    SourceOrigin(Job job, const Product& product, Arch arch);

    [[nodiscard]] Image with_instance(const std::string& instance) const override;

    [[nodiscard]] const Job& job() const noexcept { return job_; }
    [[nodiscard]] const std::vector<Dependency>& users_headers() const noexcept {
        return users_headers_;
    }

private:
    [[nodiscard]] DebugInfo fetch_debug_info() const override;

    /// A later compile of other headers would tell of other code than the image's.
    void check_headers_unchanged() const;

    Job job_;
    Arch arch_;
    std::vector<Dependency> users_headers_;
    mutable std::mutex later_mutex_;
    mutable std::map<std::string, Image> later_instances_;
};

}  // namespace gantry::detail
