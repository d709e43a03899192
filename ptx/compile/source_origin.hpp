#pragma once

#include "ptx/host/lazy.hpp"
#include "ptx/image/origin.hpp"

#include <gantry/compile.hpp>

#include <map>
#include <mutex>
#include <string>

namespace gantry::detail {

using NameMap = std::map<std::string, std::string, std::less<>>;

/// Keeps a source and its options, to compile them again when more is asked of its image.
class SourceOrigin final : public Origin {
public:
    SourceOrigin(Source source, CompileOptions options, NameMap probes, NameMap instances);

    [[nodiscard]] std::string probe_for(std::string_view symbol) const override;
    [[nodiscard]] std::string symbol_for(std::string_view instance) const override;
    [[nodiscard]] std::optional<Declarations> debug_info_for(
        std::string_view symbol) const override;
    [[nodiscard]] Image with_instance(const std::string& instance) const override;

private:
    [[nodiscard]] DebugInfo compile_debug_info() const;

    Source source_;
    CompileOptions options_;
    NameMap probes_;
    NameMap instances_;
    Lazy<DebugInfo> debug_info_;
    mutable std::mutex later_mutex_;
    mutable std::map<std::string, Image> later_instances_;
};

}  // namespace gantry::detail
