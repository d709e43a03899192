#pragma once

#include <gantry/detail/argument.hpp>
#include <gantry/signature.hpp>

#include <cstddef>
#include <span>

/// The packing rules. `ParamPacker` and `Kernel::launch` both come through here, and nothing
/// here allocates unless it refuses.
namespace gantry::detail {

void check_argument_count(const Signature& signature, std::size_t count);

/// Checks argument `index` against its parameter, and writes it to its place in `block`, which
/// has `param_bytes()` bytes.
void pack_argument(const Signature& signature, std::size_t index, Argument argument,
                   std::span<std::byte> block);

/// Checks and packs a whole list, padding included.
void pack_arguments(const Signature& signature, std::span<const Argument> arguments,
                    std::span<std::byte> block);

/// Where argument `index` goes when there is no signature and the block so far ends at `end`.
std::size_t natural_offset(std::size_t index, const ArgumentType& type, std::size_t end);

}  // namespace gantry::detail
