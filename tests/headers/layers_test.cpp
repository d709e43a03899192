#include "tests/support/files.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>
#include <vector>

namespace gantry::test {
namespace {

struct Include {
    std::string from;
    std::string to;
};

/// The project's own headers that the files under a folder include.
std::vector<Include> includes_under(const char* folder) {
    constexpr std::string_view directive = "#include \"";
    std::vector<Include> includes;
    for (const auto& entry : std::filesystem::recursive_directory_iterator{project_file(folder)}) {
        if (!entry.path().native().ends_with("pp")) {
            continue;
        }
        std::istringstream lines{contents_of(entry.path())};
        for (std::string line; std::getline(lines, line);) {
            if (line.starts_with(directive) && line.ends_with(".hpp\"")) {
                includes.push_back(
                    {relative(entry.path(), project_file(".")),
                     line.substr(directive.size(), line.size() - directive.size() - 1)});
            }
        }
    }
    REQUIRE(includes.size() > 100);
    return includes;
}

bool starts_with_any(std::string_view path, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); });
}

/// A file may include those of its own layer, and of any before it. A new folder of ptx/ has none.
std::ptrdiff_t layer_of(std::string_view path) {
    constexpr auto layers = std::to_array<std::string_view>(
        {"ptx/text/", "ptx/os/", "ptx/types/", "ptx/syntax/", "ptx/image/", "ptx/output/",
         "ptx/log/", "ptx/signature/", "ptx/bounds/", "ptx/check/", "ptx/compile/", "ptx/abi/",
         "launcher/driver/", "launcher/"});
    const auto* found =
        std::ranges::find_if(layers, [&](auto folder) { return path.starts_with(folder); });
    REQUIRE(found != layers.end());
    return found - layers.begin();
}

TEST_CASE("the library's folders depend on each other one way") {
    for (const char* folder : {"ptx", "launcher"}) {
        for (const Include& include : includes_under(folder)) {
            INFO(include.from, " includes ", include.to);
            CHECK(layer_of(include.to) <= layer_of(include.from));
        }
    }
}

TEST_CASE("the tools include only the internal headers that are named for them") {
    const std::set<std::string> named{
        "launcher/diagnosis.hpp",
        "launcher/driver/device_info.hpp",
        "launcher/kernels/bundled.hpp",
        "launcher/launch/kernel.hpp",
        "launcher/memory/copies.hpp",
        "launcher/memory/texture.hpp",
        "launcher/module/jit_target.hpp",
        "launcher/replay/capture_file.hpp",
        "launcher/replay/take_capture.hpp",
        "launcher/tuning/compile_inputs.hpp",
        "launcher/tuning/results.hpp",
        "ptx/abi/abi.hpp",
        "ptx/abi/advice.hpp",
        "ptx/abi/words.hpp",
        "ptx/compile/build_flags.hpp",
        "ptx/compile/bundling.hpp",
        "ptx/compile/compile.hpp",
        "ptx/compile/flags.hpp",
        "ptx/compile/watched_source.hpp",
        "ptx/compile/workers/worker.hpp",
        "ptx/image/contents.hpp",
        "ptx/image/elf.hpp",
        "ptx/image/param_offsets.hpp",
        "ptx/image/read.hpp",
        "ptx/signature/lookup.hpp",
        "ptx/signature/numbers.hpp",
        "ptx/signature/signature.hpp",
        "ptx/signature/type_code.hpp",
        "ptx/signature/variable_lookup.hpp",
        "ptx/types/demangle.hpp",
        "ptx/types/leaves.hpp",
        "ptx/types/spelling.hpp",
    };
    for (const Include& include : includes_under("tools")) {
        // The benchmark's baselines and the selftest's oracle go around the library on purpose. The
        // checker is a second launcher, for launches that others make.
        if (starts_with_any(include.to, {"ptx/", "launcher/"}) &&
            !starts_with_any(include.from,
                             {"tools/bench/", "tools/preload/checker/", "tools/selftest/"})) {
            INFO(include.from, " includes ", include.to);
            CHECK((named.contains(include.to) ||
                   starts_with_any(include.to,
                                   {"ptx/check/", "ptx/os/", "ptx/output/", "ptx/text/"})));
        }
    }
}

}  // namespace
}  // namespace gantry::test
