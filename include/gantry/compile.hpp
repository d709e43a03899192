#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/standard.hpp>
#include <gantry/image.hpp>
#include <gantry/source.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gantry {

/// `#define name value`. The value is one line of code.
struct Define {
    std::string name{};
    std::string value{"1"};
};

/// A header in memory, for `#include "name"` and `#include <name>`. The name may have folders.
struct Header {
    std::string name{};
    std::string code{};
};

/// Gives the code of the header with this name, or nothing.
using IncludeCallback = std::function<std::optional<std::string>(std::string_view name)>;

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

    /// Found before any file beside the source or in `include_dirs`.
    std::vector<Header> headers{};

    /// Asked for headers that are nowhere else, on a cache hit too. It must not compile.
    IncludeCallback include_callback{};

    /// Zero means none.
    std::chrono::milliseconds time_limit{0};

    bool use_cache{true};
};

/// Compiles with NVRTC, unless the cache has the result. Host code is left out. Needs no GPU or
/// driver.
[[nodiscard]] GANTRY_API Image compile(const Source& source, const CompileOptions& options = {});

}  // namespace gantry
