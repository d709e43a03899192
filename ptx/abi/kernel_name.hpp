#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gantry::detail {

/// The index of the one symbol that `wanted` names. If it names several, the error lists them.
std::optional<std::size_t> find_kernel(std::span<const std::string> symbols,
                                       std::string_view wanted, std::string_view image_name);

/// Says that `image_name` has no such kernel, and lists the near names.
std::string no_such_kernel(std::span<const std::string> symbols, std::string_view wanted,
                           std::string_view image_name);

}  // namespace gantry::detail
