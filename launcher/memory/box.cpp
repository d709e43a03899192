#include "ptx/image/param_offsets.hpp"
#include "ptx/text/fail.hpp"

#include <gantry/detail/box.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace gantry::detail {
namespace {

/// As `cuMemAllocPitch` has it. A texture may then start at any row.
constexpr std::size_t pitch_alignment = 512;

/// No product of the sizes in a box overflows.
constexpr std::size_t max_box_bytes = std::size_t{1} << 62U;

std::array<std::size_t, 3> sizes_in(const std::array<std::int64_t, 3>& numbers, const char* what) {
    if (std::ranges::min(numbers) < 0) {
        fail(ErrorCode::bad_request, "the {} ({}) is negative", what, fmt::join(numbers, ", "));
    }
    std::array<std::size_t, 3> sizes{};
    std::ranges::copy(numbers, sizes.begin());
    return sizes;
}

std::size_t bounded_product(std::size_t a, std::size_t b, const Box& box) {
    if (b != 0 && a > max_box_bytes / b) {
        fail(ErrorCode::bad_request, "{} elements of {} bytes are more than any memory",
             fmt::join(box.extent, " x "), box.element_size);
    }
    return a * b;
}

}  // namespace

Box pitched_box(const std::byte* data, std::size_t element_size, Dim3 extent, std::size_t pitch,
                std::size_t slice_rows) {
    Box box{data, element_size, sizes_in({extent.x(), extent.y(), extent.z()}, "extent")};
    const std::size_t row_bytes = bounded_product(box.extent[0], element_size, box);
    box.pitch = pitch != 0 ? pitch : row_bytes;
    box.slice_rows = slice_rows != 0 ? slice_rows : box.extent[1];
    if (box.pitch < row_bytes) {
        fail(ErrorCode::bad_request,
             "a pitch of {} is less than a row of {} bytes; it counts bytes", pitch, row_bytes);
    }
    if (box.slice_rows < box.extent[1]) {
        fail(ErrorCode::bad_request, "slices of {} rows cannot be {} rows apart", box.extent[1],
             slice_rows);
    }
    bounded_product(bounded_product(std::max<std::size_t>(box.pitch, 1), box.slice_rows, box),
                    box.extent[2], box);
    return box;
}

Box box_to_allocate(std::size_t element_size, Dim3 extent) {
    const std::size_t row_bytes = pitched_box(nullptr, element_size, extent, 0, 0).pitch;
    return pitched_box(nullptr, element_size, extent, aligned_up(row_bytes, pitch_alignment), 0);
}

Box part_of(const Box& whole, Offset3 origin, Dim3 extent) {
    const auto start = sizes_in({origin.x(), origin.y(), origin.z()}, "origin");
    Box part = whole;
    part.extent = sizes_in({extent.x(), extent.y(), extent.z()}, "extent");
    for (std::size_t axis = 0; axis < start.size(); ++axis) {
        if (start.at(axis) + part.extent.at(axis) > whole.extent.at(axis)) {
            fail(ErrorCode::bad_request, "a view of {} elements from ({}) does not fit in {}",
                 fmt::join(part.extent, " x "), fmt::join(start, ", "),
                 fmt::join(whole.extent, " x "));
        }
    }
    if (whole.array != nullptr) {
        std::ranges::transform(whole.origin, start, part.origin.begin(), std::plus{});
    } else if (part.count() != 0) {
        part.data += (((start[2] * whole.slice_rows) + start[1]) * whole.pitch) +
                     (start[0] * whole.element_size);
    }
    return part;
}

Box box_like(const Box& other, const std::byte* data, std::size_t size, bool is_on_host,
             std::size_t pitch) {
    const auto [width, height, depth] = other.extent;
    Box box = pitched_box(data, other.element_size, {width, height, depth}, pitch, 0);
    box.is_on_host = is_on_host;
    if (pitch == 0 ? size != box.reach() : size < box.reach()) {
        fail(ErrorCode::bad_request,
             "a copy of {} elements{} needs {} bytes on the other side, which has {}",
             fmt::join(box.extent, " x "),
             pitch == 0 ? "" : fmt::format(" with a pitch of {}", pitch), box.reach(), size);
    }
    return box;
}

}  // namespace gantry::detail
