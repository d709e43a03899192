#pragma once

#include "tools/workbench/arrays/array.hpp"

#include <cstddef>
#include <string>
#include <string_view>

/// The header of NumPy's .npy files, versions 1 to 3.
namespace gantry::workbench {

inline constexpr std::size_t max_npy_header_bytes = std::size_t{1} << 17U;

struct NpyHeader {
    Layout layout{};
    std::size_t size{0};  ///< and so where the data starts
};

bool starts_as_npy(std::string_view bytes) noexcept;

/// `start` is the file's first `max_npy_header_bytes`, or all of it.
NpyHeader parse_npy_header(std::string_view start, std::string_view name);

/// The same, for a file that must have `size` bytes in all.
NpyHeader checked_npy_header(std::string_view start, std::size_t size, std::string_view name);

/// From the list that a structured array has as its `descr`.
Record parse_npy_record(std::string_view descr, std::string_view name);

/// `<f4`. What NumPy lacks is so many bytes.
std::string npy_type_of(NumberFormat element, bool is_big_endian = false);

std::string npy_header(const Layout& layout);

}  // namespace gantry::workbench
