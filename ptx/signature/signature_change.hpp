#pragma once

#include "ptx/signature/variable_lookup.hpp"

#include <gantry/signature.hpp>

#include <optional>
#include <string>

namespace gantry::detail {

/// The first way in which arguments for `before` would mean something else to `after`. A parameter
/// may be renamed or made `const`. It needs the debug information of both, which may take a
/// compile.
std::optional<std::string> signature_change(const Signature& before, const Signature& after);

/// The same for the bytes of a variable: "was an int, and is now a float".
std::optional<std::string> variable_change(const TypedVariable& before, const TypedVariable& after);

}  // namespace gantry::detail
