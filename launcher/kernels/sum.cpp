#include <gantry/kernels.hpp>

#include "launcher/device_state.hpp"
#include "launcher/kernels/bundled.hpp"
#include "launcher/kernels/operands.hpp"
#include "launcher/launch_shape.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/fail.hpp"

#include <gantry/unchecked.hpp>

#include <algorithm>
#include <array>

namespace gantry::detail {
namespace {

constexpr std::size_t max_blocks = 1024;

/// A stream's working memory. Only the addresses of the members are used on the host.
struct Scratch {
    std::array<std::uint64_t, 2 * max_blocks> mail;
    std::uint64_t total;
};

struct SumKernel {
    std::string_view name;
    std::size_t value_bytes;
    std::size_t total_bytes;
};

SumKernel kernel_for(Summand summand) {
    switch (summand) {
        case Summand::f32:
            return {"sum_f32", 4, 4};
        case Summand::f64:
            return {"sum_f64", 8, 8};
        case Summand::i32:
            return {"sum_i32", 4, 8};
        case Summand::u32:
            return {"sum_u32", 4, 8};
        case Summand::any64:
            break;
    }
    return {"sum_u64", 8, 8};
}

/// The caller holds the stream's `scratch_mutex`.
std::byte* scratch_of(StreamState& stream) {
    if (stream.scratch.data() == nullptr) {
        Allocation memory{stream.device->context, 1, sizeof(Scratch)};
        const ContextScope scope{*stream.device->context};
        driver().fill_async(device_address(memory.data()), 0, memory.bytes(), stream.handle);
        stream.scratch = std::move(memory);
    }
    return stream.scratch.data();
}

/// The shape depends on the size alone, and not on the GPU, since it fixes the order of additions.
void launch_sum(const Stream& stream, const SumKernel& kernel, DeviceSpan<const std::byte> values,
                std::byte* scratch, std::byte* total) {
    constexpr std::size_t bytes_in_flight = 64;  // for each thread
    // Small blocks spread a small sum over more multiprocessors.
    const std::size_t threads = values.size() <= max_blocks * 128 * bytes_in_flight ? 128 : 512;
    const std::size_t tile_bytes = threads * bytes_in_flight;
    const std::size_t tiles = std::max<std::size_t>(divide_up(values.size(), tile_bytes), 1);
    const std::size_t tiles_per_block = divide_up(tiles, max_blocks);
    const LaunchConfig config{divide_up(tiles, tiles_per_block), threads};

    bundled_kernel(stream, reduction_file, kernel.name)
        .launch(config.on(stream), DeviceSpan<const void>{values.data(), values.size()},
                values.size() / kernel.value_bytes,
                tiles_per_block * tile_bytes / kernel.value_bytes,
                unchecked(scratch + offsetof(Scratch, mail)),
                DeviceSpan<void>{total, kernel.total_bytes});
}

}  // namespace

void sum_to_device(const Stream& stream, Summand summand, DeviceSpan<const std::byte> values,
                   DeviceSpan<std::byte> total) {
    const SumKernel kernel = kernel_for(summand);
    if (total.size() != kernel.total_bytes) {
        fail(ErrorCode::bad_request, "sum: total has {} elements, but needs 1",
             total.size() / kernel.total_bytes);
    }
    check_apart("sum", {"total", total}, {"values", values});

    StreamState& state = *Access::state(stream);
    const std::scoped_lock lock{state.scratch_mutex};
    launch_sum(stream, kernel, values, scratch_of(state), total.data());
}

void sum_to_host(const Stream& stream, Summand summand, DeviceSpan<const std::byte> values,
                 std::span<std::byte> total) {
    StreamState& state = *Access::state(stream);
    const ContextScope scope{*state.device->context};
    {
        // No other thread's sum may come between this one and the copy of its total.
        const std::scoped_lock lock{state.scratch_mutex};
        std::byte* scratch = scratch_of(state);
        std::byte* on_device = scratch + offsetof(Scratch, total);
        launch_sum(stream, kernel_for(summand), values, scratch, on_device);
        driver().copy_to_host_async.about("the result of sum", total.data(),
                                          device_address(on_device), total.size(), state.handle);
    }
    driver().stream_synchronize.about("the result of sum", state.handle);
}

}  // namespace gantry::detail
