#pragma once

#include <gantry/compile.hpp>
#include <gantry/image.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace gantry::cli {

/// The flags that every command with an input file shares, as they were typed.
struct CompileFlags {
    std::string arch;
    std::vector<std::string> include_dirs;
    std::vector<std::string> defines;  ///< `NAME` or `NAME=VALUE`
    std::vector<std::string> nvrtc_options;
};

struct Input {
    Image image;
    std::string origin;  ///< "cubin for sm_90", or "compiled for sm_90" and why that one
};

/// Reads compiled code, or compiles a source and shows its warnings.
Input open_input(const std::filesystem::path& file, const CompileFlags& flags);

}  // namespace gantry::cli
