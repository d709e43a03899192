#include "launcher/submit.hpp"

#include "launcher/driver_launch.hpp"
#include "launcher/occupancy.hpp"
#include "ptx/abi/packing.hpp"

namespace gantry::detail {
namespace {

LaunchNote note_of(const KernelState& kernel, const LaunchShape& shape, const Packed& packed,
                   CUstream stream) {
    const auto narrow = [](auto value) { return static_cast<std::uint16_t>(value); };
    return {.entry = kernel.entry_number,
            .stream = stream,
            .grid_x = static_cast<std::uint32_t>(shape.grid[0]),
            .grid_yz = {narrow(shape.grid[1]), narrow(shape.grid[2])},
            .block = {narrow(shape.block[0]), narrow(shape.block[1]), narrow(shape.block[2])},
            .param_bytes = narrow(packed.block.size()),
            .shared_bytes = static_cast<std::uint32_t>(shape.shared_bytes)};
}

[[gnu::cold, gnu::noinline]] void explain_failure(const KernelState& kernel,
                                                  const LaunchRequest& request,
                                                  const LaunchShape& shape, CUresult result) {
    const ContextScope scope{*kernel.context};
    if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE ||
        result == CUDA_ERROR_INVALID_CLUSTER_SIZE) {
        check_resident(kernel, request, shape);
    }
    driver().launch.check(result, kernel.label);
}

[[gnu::noinline]] CUresult launch_by_addresses(const KernelState& kernel,
                                               const DriverConfig& config,
                                               std::span<const std::byte> block) {
    ParamAddresses addresses{kernel.signature, block};
    return driver().launch.attempt(&config.get(), kernel.function, addresses.list(), nullptr);
}

void call_driver(const KernelState& kernel, const LaunchRequest& request, const LaunchShape& shape,
                 const Packed& packed, CUstream stream) {
    const DriverConfig config{request, shape, stream};
    DriverParams params{packed.block};
    const CUresult result = attempt_on(*kernel.context, stream, [&] {
        return request.is_cooperative ? launch_by_addresses(kernel, config, packed.block)
                                      : driver().launch.attempt(&config.get(), kernel.function,
                                                                nullptr, params.extra());
    });
    if (result != CUDA_SUCCESS) [[unlikely]] {
        explain_failure(kernel, request, shape, result);
    }
}

void run_launch(const KernelState& kernel, const LaunchRequest& request, const LaunchShape& shape,
                const Packed& packed, CUstream stream) {
    call_driver(kernel, request, shape, packed, stream);
    kernel.context->history().add(note_of(kernel, shape, packed, stream), packed.block);
}

void record_launch(GraphRecording& recording, const KernelRef& kernel, const LaunchRequest& request,
                   const LaunchShape& shape, const Packed& packed, CUstream stream) {
    GraphLaunch launch{kernel, request, nullptr, holdings_of(*kernel, packed)};
    launch.request.stream.reset();
    const std::scoped_lock lock{recording.mutex};
    if (!shape.is_empty()) {
        call_driver(*kernel, request, shape, packed, stream);
        launch.node = last_node_of(*kernel->context, stream);
    }
    recording.launches.push_back(std::move(launch));
}

/// For a launch that someone follows, or that may belong to a graph.
[[gnu::noinline]] void submit_with_care(const KernelRef& kernel, const LaunchCall& call,
                                        const LaunchShape& shape, const Packed& packed,
                                        CUstream stream) {
    const LaunchRequest& request = Access::state(call.config());
    const Capture capture = capture_of(*kernel->context, stream);
    if (!capture.is_active) {
        check_not_recording(kernel->label);
    }
    const auto queue = [&] {
        if (capture.recording) {
            record_launch(*capture.recording, kernel, request, shape, packed, stream);
        } else if (!shape.is_empty()) {
            run_launch(*kernel, request, shape, packed, stream);
        }
    };
    kernel->tracing.run({kernel->context, &kernel->entry->launched(),
                         note_of(*kernel, shape, packed, stream), packed.block, call.site()},
                        capture.is_active, queue);
}

}  // namespace

[[gnu::flatten]] void submit(const KernelRef& kernel, const LaunchCall& call, const Packed& packed,
                             CUstream stream) {
    const LaunchRequest& request = Access::state(call.config());
    const LaunchShape shape = shape_for(*kernel, request, packed.shared_bytes);
    if (GraphRecording::any() || kernel->tracing.is_on()) [[unlikely]] {
        submit_with_care(kernel, call, shape, packed, stream);
    } else if (!shape.is_empty()) {
        run_launch(*kernel, request, shape, packed, stream);
    }
}

Holdings holdings_of(const KernelState& kernel, const Packed& packed) {
    Holdings held;
    held.keep_all_in(packed.block);
    for (const auto& [index, address] : pointers_passed(kernel.signature, packed.arguments)) {
        held.add(address, fmt::format("argument {} of {}", index + 1, kernel.label));
    }
    return held;
}

}  // namespace gantry::detail
