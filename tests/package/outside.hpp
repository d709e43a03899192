#pragma once

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace gantry::test {

/// Ends the test program as skipped.
[[noreturn]] void skip_for_want_of(const std::string& what);

/// The same, unless the program is on the PATH.
void need_program(const std::string& name);

/// This build, installed and then moved into `folder` under `name`.
std::filesystem::path installed(const TempFolder& folder, const std::string& name = "gantry");

/// With the recording driver, and so with no GPU. Gives its output and then its log.
std::string run_recorded(const std::filesystem::path& program);

/// The README's program must print 7 where there is a GPU, and otherwise launch.
void check_readme_program(const std::filesystem::path& program);

/// A program that compiles in a pool.
inline constexpr const char* uses_a_worker = R"(
#include <gantry/compile_pool.hpp>
int main() { gantry::CompilePool{}.submit(gantry::Source::text(""), {.use_cache = false}).get(); }
)";

void check_worker_is_from(const std::filesystem::path& prefix,
                          const std::filesystem::path& program);

/// A CMake project with the README's program in `app.cpp`.
class Outside {
public:
    explicit Outside(const std::string& lists);

    void write(const std::string& name, const std::string& text) const;

    /// Configures with these flags too. Gives what the build printed.
    // NOLINTNEXTLINE(modernize-use-nodiscard)
    std::string build(const std::vector<std::string>& flags = {}) const;

    [[nodiscard]] std::filesystem::path built(const std::string& name = "") const {
        return folder_.path() / "its build" / name;
    }

private:
    TempFolder folder_;
};

}  // namespace gantry::test
