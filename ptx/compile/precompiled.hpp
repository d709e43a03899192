#pragma once

#include "ptx/compile/headers/header_files.hpp"
#include "ptx/compile/nvrtc.hpp"

#include <string>

/// Precompiled headers for the directives that a source starts with. One holds addresses, so it is
/// good only in the process that made it. Making one takes half as long again as the compile, so
/// that waits until the same start is compiled a second time.
namespace gantry::detail {

/// `run_nvrtc` on `files`, with a precompiled header where that pays.
NvrtcOutput run_precompiled(const Job& job, const std::string& code, NvrtcSettings settings,
                            HeaderFiles& files);

}  // namespace gantry::detail
