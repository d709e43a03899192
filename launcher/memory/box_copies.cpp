#include "launcher/memory/copies.hpp"
#include "launcher/memory/stream_work.hpp"
#include "launcher/memory/texture.hpp"
#include "ptx/text/fail.hpp"

#include <gantry/stream.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace gantry {
namespace detail {
namespace {

/// For boxes of one extent in plain memory. It is exact if they have the same pitches.
bool overlap_in_memory(const Box& a, const Box& b) {
    const auto [low, high] = std::minmax({device_address(a.data), device_address(b.data)});
    if (high - low >= (low == device_address(a.data) ? a : b).reach()) {
        return false;
    }
    if (a.pitch != b.pitch || (a.extent[2] > 1 && a.slice_rows != b.slice_rows)) {
        return true;
    }
    // Whether a row of one is so many rows behind a row of the other.
    const auto meet = [&](std::size_t rows) {
        const std::size_t slices = rows / a.slice_rows;
        const std::size_t rest = rows % a.slice_rows;
        return (slices < a.extent[2] && rest < a.extent[1]) ||
               (slices + 1 < a.extent[2] && a.slice_rows - rest < a.extent[1]);
    };
    const std::size_t rows = (high - low) / a.pitch;
    const std::size_t bytes = (high - low) % a.pitch;
    return (bytes < a.row_bytes() && meet(rows)) ||
           (a.pitch - bytes < a.row_bytes() && meet(rows + 1));
}

bool overlap(const Box& a, const Box& b) {
    if (a.array == nullptr && b.array == nullptr) {
        return overlap_in_memory(a, b);
    }
    return a.array == b.array && std::ranges::all_of(std::array{0U, 1U, 2U}, [&](unsigned axis) {
               const auto [low, high] = std::minmax(a.origin.at(axis), b.origin.at(axis));
               return high - low < a.extent.at(axis);
           });
}

/// False if there is nothing to copy.
bool check_boxes(const Box& from, const Box& to) {
    if (from.extent != to.extent) {
        fail(ErrorCode::bad_request,
             "a copy needs equal sizes, but it is from {} elements to {}; use a view of the larger",
             fmt::join(from.extent, " x "), fmt::join(to.extent, " x "));
    }
    if (to.count() != 0 && overlap(from, to)) {
        fail(ErrorCode::bad_request, "a copy's source and target overlap");
    }
    return to.count() != 0;
}

CUmemorytype memory_type_of(const Box& box) {
    if (box.array != nullptr) {
        return CU_MEMORYTYPE_ARRAY;
    }
    return box.is_on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED;
}

CUDA_MEMCPY3D copy_between(const Box& from, const Box& to) {
    CUDA_MEMCPY3D copy{};
    copy.srcMemoryType = memory_type_of(from);
    copy.srcHost = from.data;
    copy.srcDevice = device_address(from.data);
    copy.srcArray = from.array == nullptr ? nullptr : from.array->handle();
    copy.srcXInBytes = from.origin[0] * from.element_size;
    copy.srcY = from.origin[1];
    copy.srcZ = from.origin[2];
    copy.srcPitch = from.pitch;
    copy.srcHeight = from.slice_rows;

    copy.dstMemoryType = memory_type_of(to);
    copy.dstHost = const_cast<std::byte*>(to.data);  // NOLINT(*-const-cast): the templates check it
    copy.dstDevice = device_address(to.data);
    copy.dstArray = to.array == nullptr ? nullptr : to.array->handle();
    copy.dstXInBytes = to.origin[0] * to.element_size;
    copy.dstY = to.origin[1];
    copy.dstZ = to.origin[2];
    copy.dstPitch = to.pitch;
    copy.dstHeight = to.slice_rows;

    copy.WidthInBytes = to.row_bytes();
    copy.Height = to.extent[1];
    copy.Depth = to.extent[2];
    return copy;
}

void check_array_of(const Context& context, const Box& box) {
    if (box.array != nullptr && &box.array->context() != &context) {
        fail(ErrorCode::bad_request, "a copy on {} cannot use a CUDA array of {}", context.label(),
             box.array->context().label());
    }
}

void use_box(const StreamWork& work, const Context& context, const Box& box) {
    check_array_of(context, box);
    if (box.array != nullptr) {
        work.hold(box.array->shared_from_this());
    } else if (box.is_on_host) {
        work.use_host(box.data);
    } else {
        work.use_device(box.data);
    }
}

}  // namespace

void copy_now(const Context& context, const Box& from, const Box& to) {
    check_not_recording("a copy that names no stream");
    if (check_boxes(from, to)) {
        const Box& on_device = from.is_on_host ? to : from;
        check_array_of(context, on_device);
        wait_for_queued_work(context, on_device.data);
        const UncapturedScope scope{context};
        const CUDA_MEMCPY3D copy = copy_between(from, to);
        driver().copy_box(&copy, nullptr);
        driver().stream_synchronize(nullptr);
    }
}

void copy_on(const StreamState& stream, const Box& from, const Box& to) {
    if (!check_boxes(from, to)) {
        return;
    }
    const StreamWork work{stream, "a copy"};
    if (memory_type_of(from) == CU_MEMORYTYPE_UNIFIED &&
        memory_type_of(to) == CU_MEMORYTYPE_UNIFIED) {
        work.use_devices(from.data, to.data);
    } else {
        use_box(work, *stream.context, from);
        use_box(work, *stream.context, to);
    }
    const CUDA_MEMCPY3D copy = copy_between(from, to);
    {
        const ContextScope scope{*stream.context};
        driver().copy_box(&copy, stream.handle);
    }
    if (from.is_on_host || to.is_on_host) {
        work.finish_with_host(from.is_on_host ? from.data : to.data);
    }
}

}  // namespace detail

void Stream::copy_box(const detail::Box& from, const detail::Box& to) const {
    copy_on(*state_, from, to);
}

// The first row is filled, and then what is there is doubled.
void Stream::fill_box(const detail::Box& to, std::span<const std::byte> element) const {
    if (to.count() == 0) {
        return;
    }
    // NOLINTNEXTLINE(*-const-cast): the template checks it
    fill_bytes(DeviceSpan{const_cast<std::byte*>(to.data), to.row_bytes()}, element);
    const auto [width, height, depth] = to.extent;
    for (std::size_t done = 1; done < height; done *= 2) {
        const Dim3 rows{width, std::min(done, height - done)};
        copy_box(part_of(to, {0}, rows), part_of(to, {0, done}, rows));
    }
    for (std::size_t done = 1; done < depth; done *= 2) {
        const Dim3 slices{width, height, std::min(done, depth - done)};
        copy_box(part_of(to, {0}, slices), part_of(to, {0, 0, done}, slices));
    }
}

}  // namespace gantry
