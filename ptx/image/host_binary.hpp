#pragma once

#include "ptx/image/fatbin.hpp"

#include <string_view>
#include <vector>

/// The fatbins that nvcc and clang put into the host's files.
namespace gantry::detail {

inline constexpr std::string_view archive_magic = "!<arch>\n";

/// An object, a shared library or a program.
std::vector<Fatbin> fatbins_in_host_elf(const ByteRange& file);

/// A static library.
std::vector<Fatbin> fatbins_in_archive(const ByteRange& file);

}  // namespace gantry::detail
