#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace gantry::test {

/// A file in the checkout, such as "README.md".
std::filesystem::path project_file(const std::string& name);

/// A file under tests/cases, such as "layout/basic.cu".
std::filesystem::path case_file(const std::string& name);

/// Such as "hash-index".
inline std::string example_program(const std::string& name) {
    return GANTRY_EXAMPLES + name;
}

std::string contents_of(const std::filesystem::path& file);

std::string text_of(std::span<const std::byte> bytes);

std::string hex_of(std::span<const std::byte> bytes);

class TempFolder {
public:
    TempFolder();
    TempFolder(const TempFolder&) = delete;
    TempFolder(TempFolder&&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;
    TempFolder& operator=(TempFolder&&) = delete;
    ~TempFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Makes the file's folders too, and returns its path.
    // NOLINTNEXTLINE(modernize-use-nodiscard)
    std::filesystem::path write(const std::string& name, std::string_view content) const;

private:
    std::filesystem::path path_;
};

}  // namespace gantry::test
