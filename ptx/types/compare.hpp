#pragma once

#include "ptx/types/type.hpp"

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

/// Whether bytes that the host laid out mean the same to the device. What either side does not
/// tell is taken to agree.
namespace gantry::detail {

/// How two types differ in size, or else in members. Nothing if they agree.
std::optional<std::string> layout_difference(const Type& host, const Type& device);

/// For two types of one size: "has a float at byte 4 (b), where the kernel's has an int (a)".
std::optional<std::string> member_difference(const Type& host, const Type& device);

/// The same for a struct that is passed by value, which may also be a blob or a half.
std::optional<std::string> object_difference(const Type& host, const Type& device);

/// Bytes that were packed elsewhere: an array of them, or a struct with no more than that in it.
bool is_blob(const Type& host);

/// For what two pointers point at. The text is empty if the types' names say it all.
std::optional<std::string> element_difference(const Type& host, const Type& device);

struct PointerMember {
    std::size_t offset;
    std::size_t alignment;  ///< that its pointee needs, or 1
    std::string path;       ///< `rows[2].data`; empty for an argument that is itself a pointer
    bool is_in_tensor_map{false};  ///< so no access through it is ever followed
};

/// The data pointers in an argument that fits its parameter.
std::vector<PointerMember> pointers_in(const Type& host, const Type& device);

}  // namespace gantry::detail
