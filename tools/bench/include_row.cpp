#include "tools/bench/project.hpp"
#include "tools/bench/rows.hpp"

namespace gantry::bench {

Measurement include_readme() {
    const Project project;
    const std::filesystem::path checkout{GANTRY_SOURCE_DIR};
    const auto compile = [&](const std::string& file) -> Sample {
        return [&, file] {
            return run_process({GANTRY_CXX, "-std=c++20", "-I", checkout / "include", "-c", file,
                                "-o", project.path("out.o")})
                .seconds;
        };
    };
    const std::string plain = project.write("plain.cpp", R"(#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>
)");
    return {compare(10, compile(checkout / "tools/examples/vadd.cpp"), compile(plain)), 0};
}

}  // namespace gantry::bench
