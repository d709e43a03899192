#include "tools/workbench/arrays/pieces.hpp"

#include <cstring>
#include <numeric>
#include <vector>

namespace gantry::workbench {
namespace {

using Index = std::vector<std::size_t>;

Index reversed(Index index) {
    std::ranges::reverse(index);
    return index;
}

std::size_t product_of(const Index& extents) {
    return std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies{});
}

/// Counts through the first `axes` axes, the last of them fastest. False after the end.
bool advance(Index& index, const Index& ends, const Index& steps, std::size_t axes) {
    while (axes-- > 0) {
        index[axes] += steps[axes];
        if (index[axes] < ends[axes]) {
            return true;
        }
        index[axes] = 0;
    }
    return false;
}

/// The box at the end of a C-ordered shape that is one run of at most `length` elements.
Index run_at_end(const Index& shape, std::size_t length) {
    Index box(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis-- > 0; length /= box[axis]) {
        box[axis] = std::min(shape[axis], length);
    }
    return box;
}

/// Calls `visit(in the array, in the box, length)` for each run of a box, all in C order.
template <class Visit>
void for_each_run(const Index& shape, const Index& corner, const Index& box, const Visit& visit) {
    std::size_t outer = shape.size() - 1;
    std::size_t length = box[outer];
    while (outer > 0 && box[outer] == shape[outer]) {
        length *= box[--outer];
    }
    const Index ones(shape.size(), 1);
    Index index(shape.size());
    std::size_t done = 0;
    do {
        std::size_t at = 0;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            at = (at * shape[axis]) + corner[axis] + index[axis];
        }
        visit(at, done, length);
        done += length;
    } while (advance(index, box, ones, outer));
}

/// A copy of a known size is one instruction.
template <std::size_t Size>
void gather(char* to, const char* from, std::size_t count, std::size_t step, std::size_t size) {
    for (std::size_t i = 0; i < count; ++i) {
        std::memcpy(to + (i * size), from + (i * step), Size == 0 ? size : Size);
    }
}

void transpose_tile(const Index& box, std::size_t size, const char* from, char* to) {
    const Index turned = reversed(box);
    Index steps(box.size(), size);
    for (std::size_t axis = 1; axis < box.size(); ++axis) {
        steps[axis] = steps[axis - 1] * turned[axis - 1];
    }
    // Short strips keep the lines that they read in the cache for the next few.
    constexpr std::size_t strip = 16;
    const auto copy = size == 4 ? gather<4> : gather<0>;
    const Index ones(box.size(), 1);
    Index index(box.size());
    for (std::size_t first = 0; first < box[0]; first += strip) {
        char* place = to + (first * size);
        do {
            const std::size_t at =
                std::inner_product(index.begin(), index.end(), steps.begin(), first * steps.back());
            copy(place, from + at, std::min(strip, box[0] - first), steps.back(), size);
            place += box[0] * size;
        } while (advance(index, turned, ones, box.size() - 1));
    }
}

}  // namespace

void copy_transposed(std::span<const std::size_t> shape, std::size_t element_size,
                     const ReadBytes& read, const WriteBytes& write, std::size_t tile_bytes) {
    Index whole;
    std::ranges::copy_if(shape, std::back_inserter(whole), [](std::size_t n) { return n != 1; });
    if (whole.size() < 2 || product_of(whole) == 0) {
        copy_in_pieces(product_of(whole) * element_size, read, write, element_size);
        return;
    }
    const auto tile_for = [&](std::size_t length) {
        Index tile = run_at_end(whole, length);
        std::ranges::transform(tile, reversed(run_at_end(reversed(whole), length)), tile.begin(),
                               [](std::size_t a, std::size_t b) { return std::max(a, b); });
        return tile;
    };
    std::size_t length = 1;
    while (length < product_of(whole) &&
           product_of(tile_for(2 * length)) * element_size <= tile_bytes) {
        length *= 2;
    }
    const Index tile = tile_for(length);
    std::string before(product_of(tile) * element_size, '\0');
    std::string after = before;
    Index corner(whole.size());
    do {
        Index box = tile;
        for (std::size_t axis = 0; axis < box.size(); ++axis) {
            box[axis] = std::min(box[axis], whole[axis] - corner[axis]);
        }
        for_each_run(
            whole, corner, box, [&](std::size_t at, std::size_t in_box, std::size_t count) {
                read(at * element_size, {&before[in_box * element_size], count * element_size});
            });
        transpose_tile(box, element_size, before.data(), after.data());
        for_each_run(reversed(whole), reversed(corner), reversed(box),
                     [&](std::size_t at, std::size_t in_box, std::size_t count) {
                         write(at * element_size,
                               {&after[in_box * element_size], count * element_size});
                     });
    } while (advance(corner, whole, tile, whole.size()));
}

}  // namespace gantry::workbench
