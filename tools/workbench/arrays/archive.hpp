#pragma once

#include "tools/workbench/arrays/array_file.hpp"

#include <span>
#include <string>

/// Files of many arrays, each with a name: .npz and .safetensors.
namespace gantry::workbench {

ArrayFile open_member(const DataFile& file, const ArrayName& name);

/// Refuses a name or elements that the archive cannot hold, and an archive that is there and cannot
/// be added to.
void check_can_add(const std::string& path, const std::string& member, const Layout& layout);

struct NewMember {
    std::string name;
    Layout layout;
    ReadBytes read;  ///< in C order and little-endian
};

/// These members, and the others of the archive at `path` if there is one. It throws
/// `std::system_error` if the file cannot be written.
void write_archive(const detail::Descriptor& file, const std::string& path,
                   std::span<const NewMember> members);

}  // namespace gantry::workbench
