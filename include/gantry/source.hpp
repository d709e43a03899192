#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gantry {

/// CUDA C++ code. It may be UTF-8 or UTF-16, with any kind of line end, up to 64 MiB.
class Source {
public:
    /// Reads the file now. `#include "..."` looks beside it.
    [[nodiscard]] static Source file(const std::filesystem::path& path);

    /// `name` is the file name that the compiler's messages give.
    [[nodiscard]] static Source text(std::string_view code, std::string name = "source.cu");

    [[nodiscard]] const std::string& name() const noexcept { return name_; }

    /// What the compiler gets: no byte order mark, and `\n` for every line end.
    [[nodiscard]] const std::string& code() const noexcept { return code_; }

private:
    Source() = default;

    std::string name_;
    std::string code_;
};

}  // namespace gantry
