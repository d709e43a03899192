#pragma once

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

#include <string>
#include <vector>

namespace gantry::test {

/// Compiles `main.cpp` in the folder with the compiler that built the tests.
inline Outcome compile_on_host(const TempFolder& folder, std::string_view code,
                               std::vector<std::string> flags) {
    flags.insert(flags.begin(), {GANTRY_CXX, "-std=c++17", folder.write("main.cpp", code)});
    return run(flags);
}

}  // namespace gantry::test
