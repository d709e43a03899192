#pragma once

#include <gantry/signature.hpp>

#include <optional>
#include <string>

namespace gantry::detail {

/// Whether `signature_change` needs its debug information, which may take a compile.
bool has_struct_params(const Signature& signature);

/// The first way in which arguments for `before` would mean something else to `after`. The names
/// of parameters, and `const`, do not count.
std::optional<std::string> signature_change(const Signature& before, const Signature& after);

}  // namespace gantry::detail
