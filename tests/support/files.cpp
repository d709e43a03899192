#include "tests/support/files.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace gantry::test {

namespace fs = std::filesystem;

fs::path project_file(const std::string& name) {
    return fs::path{GANTRY_SOURCE_DIR} / name;
}

fs::path case_file(const std::string& name) {
    return project_file("tests/cases") / name;
}

std::string contents_of(const fs::path& file) {
    const std::ifstream in{file, std::ios::binary};
    if (!in) {
        throw std::runtime_error{"cannot read " + file.string()};
    }
    std::ostringstream text;
    text << in.rdbuf();
    return text.str();
}

std::string text_of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string hex_of(std::span<const std::byte> bytes) {
    std::string hex;
    for (const std::byte byte : bytes) {
        hex += fmt::format("{:02x}", std::to_integer<unsigned>(byte));
    }
    return hex;
}

TempFolder::TempFolder() {
    std::string name = fs::temp_directory_path() / "gantry-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw std::runtime_error{"cannot make " + name};
    }
    path_ = name;
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path TempFolder::write(const std::string& name, std::string_view content) const {
    fs::path file = path_ / name;
    fs::create_directories(file.parent_path());
    std::ofstream{file, std::ios::binary} << content;
    return file;
}

}  // namespace gantry::test
