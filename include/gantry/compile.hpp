#pragma once

#include <gantry/image.hpp>
#include <gantry/source.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace gantry {

/// `#define name value`. The value is one line of code.
struct Define {
    std::string name{};
    std::string value{"1"};
};

/// Set these by name, as in `{.arch = "sm_90"}`: later releases add fields at the end.
struct CompileOptions {
    /// `sm_90` gives a cubin and PTX, `compute_90` only PTX. Empty means the GPU's in
    /// `Device::load`, and `sm_75` in `compile`.
    std::string arch{};

    /// Searched in order, and before the CUDA toolkit's own.
    std::vector<std::filesystem::path> include_dirs{};

    std::vector<Define> defines{};

    bool fast_math{false};

    /// Any other NVRTC options, one to an element: `{"-std=c++20", "-lineinfo"}`.
    std::vector<std::string> options{};

    /// Kernel templates to instantiate: `{"geometry::scale<float>"}`.
    std::vector<std::string> instantiate{};
};

/// Compiles with NVRTC. Needs no GPU or driver.
[[nodiscard]] Image compile(const Source& source, const CompileOptions& options = {});

}  // namespace gantry
