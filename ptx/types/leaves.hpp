#pragma once

#include "ptx/types/type.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace gantry::detail {

/// A number or pointer in a type, or bytes about which no more is known.
struct Leaf {
    std::size_t offset;
    std::size_t size;
    const Type* type;  ///< null for such bytes: a union, bit-fields, a struct that is not told
    std::string path;  ///< `rows[2].data`
};

/// In order of offset, however the type nests them. Past 131,072 members and elements, an array
/// shows only its first element, and past twice that the rest of the type counts as unknown bytes.
std::vector<Leaf> leaves_of(const Type& type);

/// The type and all the structs and 16-bit floats in it, in order of offset.
std::vector<Leaf> named_parts_of(const Type& type);

/// Its bit-fields, floats and doubles in order, with their offsets and sizes in bits.
std::vector<Leaf> bit_ranges_of(const Type& type);

/// "a float (rows[2].scale)".
std::string leaf_text(const Leaf& leaf);

}  // namespace gantry::detail
