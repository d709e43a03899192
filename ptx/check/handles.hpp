#pragma once

#include "ptx/check/bounds.hpp"

#include <string>

/// Holds the texture and surface objects in a launch against what the kernel takes them for.
namespace gantry::detail {

/// Adds a finding for each that is wrong. The kernel's accesses must be known.
void check_handles(Findings& findings, const KernelBounds& bounds,
                   const BoundedLaunch& launch) noexcept;

/// What follows "argument 2 (image) ".
std::string handle_text(const BadHandle& handle, const Signature& signature);

}  // namespace gantry::detail
