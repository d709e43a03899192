#pragma once

#include "launcher/replay/capture_file.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

/// Arrays pass through the host a piece at a time, so their size does not matter.
namespace gantry::workbench {

using detail::ReadBytes;

/// A piece is of whole numbers, but pieces may come in any order.
using WriteBytes = std::function<void(std::size_t offset, std::string_view bytes)>;

inline constexpr std::size_t piece_bytes = std::size_t{1} << 22U;

/// In order, and each piece of whole units.
inline void copy_in_pieces(std::size_t size, const ReadBytes& read, const WriteBytes& write,
                           std::size_t unit = 1) {
    const std::size_t step = std::max(piece_bytes - (piece_bytes % unit), unit);
    std::string piece;
    for (std::size_t at = 0; at < size; at += step) {
        piece.resize(std::min(step, size - at));
        read(at, piece);
        write(at, piece);
    }
}

/// From C order to Fortran order, in tiles of about `tile_bytes` that are long on both sides. With
/// the shape reversed it goes the other way.
void copy_transposed(std::span<const std::size_t> shape, std::size_t element_size,
                     const ReadBytes& read, const WriteBytes& write,
                     std::size_t tile_bytes = std::size_t{1} << 26U);

}  // namespace gantry::workbench
