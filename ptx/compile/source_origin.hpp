#pragma once

#include "ptx/compile/job.hpp"
#include "ptx/compile/product.hpp"
#include "ptx/host/lazy.hpp"
#include "ptx/image/origin.hpp"

#include <map>
#include <mutex>
#include <string>

namespace gantry::detail {

/// Keeps a job, to compile it again when more is asked of its image.
class SourceOrigin final : public Origin {
public:
    SourceOrigin(Job job, const Product& product, Arch arch);

    [[nodiscard]] std::string probe_for(std::string_view symbol) const override;
    [[nodiscard]] std::string symbol_for(std::string_view instance) const override;
    [[nodiscard]] std::optional<Declarations> debug_info_for(
        std::string_view symbol) const override;
    [[nodiscard]] Image with_instance(const std::string& instance) const override;

    [[nodiscard]] const Job& job() const noexcept { return job_; }
    [[nodiscard]] const std::vector<Dependency>& users_headers() const noexcept {
        return users_headers_;
    }

private:
    [[nodiscard]] DebugInfo compile_debug_info() const;

    /// A later compile of other headers would tell of other code than the image's.
    void check_headers_unchanged() const;

    Job job_;
    Arch arch_;
    NameMap probes_;
    NameMap instances_;
    std::vector<Dependency> users_headers_;
    Lazy<DebugInfo> debug_info_;
    mutable std::mutex later_mutex_;
    mutable std::map<std::string, Image> later_instances_;
};

}  // namespace gantry::detail
