#pragma once

#include "ptx/image/byte_range.hpp"

#include <gantry/signature.hpp>

#include <vector>

/// The attribute records in a cubin's `.nv.info.<kernel>` and `.nv.compat` sections.
namespace gantry::detail {

/// A kernel's parameters in order, from its `.nv.info` section.
std::vector<Param> read_params(const ByteRange& section);

/// Whether `.nv.compat` ties the code to one chip, as `sm_90a` does.
bool read_is_chip_specific(const ByteRange& section);

}  // namespace gantry::detail
