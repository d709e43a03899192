#pragma once

#include "ptx/compile/job.hpp"

#include <set>
#include <span>
#include <string>

namespace gantry::abi {

/// The names that a source, or a header of its own, declares after the word `__device__`.
///
/// NVRTC makes a variable in global memory of every `constexpr`, and nothing in its output tells
/// those from the constants that a host is meant to read.
std::set<std::string, std::less<>> device_names_in(const detail::Job& job,
                                                   std::span<const detail::Dependency> headers);

}  // namespace gantry::abi
