#pragma once

#include "tools/workbench/arrays/array_file.hpp"

#include <string>

namespace gantry::workbench {

/// A line of Python that saves the array as another type, in a new file beside its own. It is empty
/// if the array's numbers are not known, or neither NumPy nor PyTorch has that type.
std::string conversion_line(const ArrayFile& array, NumberFormat wanted);

}  // namespace gantry::workbench
