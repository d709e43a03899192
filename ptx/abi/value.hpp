#pragma once

#include <gantry/value.hpp>

#include <cstddef>
#include <span>

/// The arguments that a `Value` can be, with nothing copied.
namespace gantry::detail {

const ArgumentType& pointer_type_for(NumberType type);

/// Refuses bytes that are no such number.
Argument number_argument(NumberType type, std::span<const std::byte> bytes);

Argument object_argument(std::span<const std::byte> bytes) noexcept;

}  // namespace gantry::detail
