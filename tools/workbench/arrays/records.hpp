#pragma once

#include "ptx/types/leaves.hpp"
#include "tools/workbench/arrays/array.hpp"
#include "tools/workbench/arrays/pieces.hpp"

#include <optional>
#include <string>

/// Between NumPy's structured arrays and a kernel's structs, whose members are matched by name.
namespace gantry::workbench {

/// Empty unless it is a struct whose members are known.
StructLayout struct_layout_of(const detail::Type& type);

/// Gives a layout that has a `record` the kernel's elements. Otherwise it says what is wrong, as in
/// "has no field for mass".
std::optional<std::string> fit_record(Layout& layout, const StructLayout& kernel);

/// The record for a new file, with the kernel's own offsets. Nothing if NumPy has no such type.
std::optional<Record> record_for(const detail::Type& type);

// For a layout that has been fitted. Each read is of whole elements.

/// Takes offsets among the kernel's structs, and reads the file's records.
ReadBytes as_structs(const Layout& layout, ReadBytes records);

/// The reverse.
ReadBytes as_records(const Layout& layout, ReadBytes structs);

}  // namespace gantry::workbench
