#pragma once

#include "tools/workbench/plan/words.hpp"

#include <functional>
#include <string>

/// Whether an array suits what a kernel reads.
namespace gantry::workbench {

/// Throws, with the problem after the name of the argument.
using Refuse = std::function<void(const std::string& problem)>;

/// A buffer of `element`s, which may be of no known type. It reads the header of a file.
Region region_for(BufferWord word, const std::string& name, const detail::Type& element,
                  const Refuse& refuse);

/// Opens a reference, which may hold numbers of another type than the region.
Contents expected_contents(const Region& region, const std::string& path);

}  // namespace gantry::workbench
