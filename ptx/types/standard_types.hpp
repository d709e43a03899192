#pragma once

#include "ptx/types/type.hpp"

#include <string_view>

namespace gantry::detail {

/// A type of the language or of CUDA's headers, by its name: `unsigned int`, `__half`, `float4`,
/// `cuda::std::complex<float>`. Null for any other.
TypeRef standard_type(std::string_view spelling);

/// The language's usual integer of that size and sign.
TypeRef standard_integer(std::size_t size, bool is_signed);

}  // namespace gantry::detail
