#pragma once

#include <gantry/signature.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace gantry::cli {

/// A parameter block in rows of eight bytes, with `..` for padding. `names` has one name for each
/// parameter, which is shown beside the row where it starts.
std::string byte_map(const Signature& kernel, std::span<const std::byte> block,
                     std::span<const std::string_view> names);

}  // namespace gantry::cli
