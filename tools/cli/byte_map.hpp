#pragma once

#include <gantry/signature.hpp>

#include <cstddef>
#include <span>
#include <string>

namespace gantry::cli {

/// A parameter block in rows of eight bytes, with `..` for padding. Each parameter is named beside
/// the row where it starts.
std::string byte_map(const Signature& kernel, std::span<const std::byte> block);

std::string hex_digits(std::span<const std::byte> block);

}  // namespace gantry::cli
