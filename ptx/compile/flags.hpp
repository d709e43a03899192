#pragma once

#include "ptx/compile/nvrtc.hpp"
#include "ptx/image/arch.hpp"

#include <gantry/compile.hpp>

#include <string_view>

/// `CompileOptions`, checked and spelled as NVRTC's flags.
namespace gantry::detail {

/// The oldest architecture that every supported NVRTC has, so its PTX loads on the most GPUs.
inline constexpr std::string_view default_arch = "sm_75";

/// The architecture that the options ask for, if this NVRTC has it.
Arch chosen_arch(const CompileOptions& options);

NvrtcSettings nvrtc_settings(const CompileOptions& options, const Arch& arch);

/// For PTX with debug information, and nothing else.
NvrtcSettings debug_settings(CompileOptions options);

}  // namespace gantry::detail
