#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace gantry::detail {

/// `geometry::scale<float>(float*, float)`. A symbol that is not mangled comes back as it is.
std::string declaration_of(const std::string& symbol);

/// `geometry::scale<float>`, for a kernel or a variable.
std::string name_of(const std::string& symbol);

/// The index of the one symbol that `wanted` names. Otherwise the error lists the candidates, or
/// the near names in `image_name`.
std::size_t find_kernel(std::span<const std::string> symbols, std::string_view wanted,
                        std::string_view image_name);

}  // namespace gantry::detail
