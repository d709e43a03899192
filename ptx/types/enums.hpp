#pragma once

#include "ptx/types/type.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What the enumerators of two enums of one name tell. A host often has its own copy of a kernel's
/// enum, in another scope, so the names of the enums cannot decide.
namespace gantry::detail {

/// Reads the host compiler's spelling of the values of `tried_value`. Only those that have a name
/// are given.
std::vector<Enumerator> enumerators_in(std::string_view mention);

/// How a number would mean another thing to the kernel, worded as `member_difference` words it.
/// Nothing if they agree, or if either has no enumerators that are known.
std::optional<std::string> enum_difference(const Type& host, const Type& device);

}  // namespace gantry::detail
