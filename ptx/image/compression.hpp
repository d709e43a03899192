#pragma once

#include "ptx/image/byte_range.hpp"

#include <cstddef>
#include <string>

namespace gantry::detail {

enum class Compression : unsigned char { none, lz4, zstd, unknown };

/// Refuses a size that the method cannot give from so few bytes.
void check_claimed_size(Compression method, const ByteRange& data, std::size_t size);

/// The data must give exactly `size` bytes. Memory is taken as the data proves to need it, and not
/// as `size` claims.
std::string decompress(Compression method, const ByteRange& data, std::size_t size);

std::string compress_zstd(std::string_view bytes);

}  // namespace gantry::detail
