#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/shared.hpp>

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace gantry {

namespace detail {
struct SourceTree;
}

/// CUDA C++ code. It may be UTF-8 or UTF-16, with any kind of line end, up to 64 MiB.
class GANTRY_API Source {
public:
    /// Reads the file now. `#include "..."` looks beside it.
    [[nodiscard]] static Source file(const std::filesystem::path& path);

    /// `name` is the file name that the compiler's messages give; by default `source.cu`.
    [[nodiscard]] static Source text(std::string_view code);
    [[nodiscard]] static Source text(std::string_view code, std::string name);

    /// A source and its headers, as `gantry_embed_source` builds them into a program.
    [[nodiscard]] static Source from_bundle(std::span<const std::byte> bytes);

    [[nodiscard]] const std::string& name() const noexcept { return name_; }

    /// What the compiler gets: no byte order mark, and `\n` for every line end.
    [[nodiscard]] const std::string& code() const noexcept { return code_; }

private:
    friend detail::Access;
    Source() = default;

    std::string name_;
    std::string code_;
    detail::Shared<const detail::SourceTree> state_;  ///< only if it is from a bundle
};

}  // namespace gantry
