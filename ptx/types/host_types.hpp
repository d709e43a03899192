#pragma once

#include "ptx/types/type.hpp"

#include <gantry/detail/argument_type.hpp>

namespace gantry::detail {

/// What the host's compiler recorded of an argument, in the terms of the device's types.
TypeRef host_type(const ArgumentType& type);

}  // namespace gantry::detail
