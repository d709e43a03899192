#include "launcher/launch/kernel.hpp"

#include "launcher/launch/driver_launch.hpp"
#include "launcher/launch/occupancy.hpp"
#include "launcher/memory/addresses.hpp"
#include "launcher/memory/other_streams.hpp"
#include "launcher/replay/take_capture.hpp"
#include "launcher/stream/stream_capture.hpp"
#include "ptx/check/packing.hpp"
#include "ptx/os/access.hpp"
#include "ptx/text/wording.hpp"

#include <algorithm>
#include <array>

// A launch has three steps: `pack_arguments` writes the parameter block on the stack,
// `check_launch` looks for what is wrong, and `queue_launch` calls the driver. The driver leaves
// little of this code in the CPU's caches, so the usual launch is kept short and straight, and the
// rest is in functions that are not inlined.
namespace gantry {
namespace detail {
namespace {

/// Refuses a stream of another device.
CUstream stream_for(const KernelState& kernel, const LaunchRequest& request) {
    if (!request.stream) {
        return nullptr;
    }
    check_same_device(*request.stream, *kernel.context, kernel.label);
    return request.stream->handle;
}

[[noreturn, gnu::cold, gnu::noinline]] void explain_failure(const KernelState& kernel,
                                                            const LaunchShape& shape,
                                                            CUresult result) {
    const ContextScope scope{*kernel.context};
    if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE ||
        result == CUDA_ERROR_INVALID_CLUSTER_SIZE) {
        check_resident(kernel, shape);
    }
    fail_call("cuLaunchKernelEx", kernel.label, result);
}

/// It takes the parameters in one of the driver's two ways.
void call_driver(const KernelState& kernel, const LaunchShape& shape, const CUlaunchConfig& config,
                 void** addresses, void** extra) {
    const CUresult result = attempt_on(*kernel.context, config.hStream, [&] {
        return driver().launch.attempt(&config, kernel.function, addresses, extra);
    });
    if (result != CUDA_SUCCESS) [[unlikely]] {
        explain_failure(kernel, shape, result);
    }
}

[[gnu::noinline]] void queue_cooperative(const KernelState& kernel, const LaunchShape& shape,
                                         const CUlaunchConfig& config,
                                         std::span<const std::byte> block) {
    call_driver(kernel, shape, config, ParamAddresses{kernel.signature, block}.list(), nullptr);
}

[[gnu::noinline]] void note_pool_memory(const KernelState& kernel, CUstream stream,
                                        std::span<const std::byte> block) {
    OtherStreamsMemory memory{*kernel.context, stream};
    memory.add_all_in(block);
    memory.mark_as_used();
}

void queue_launch(const KernelState& kernel, const LaunchShape& shape, const CUlaunchConfig& config,
                  std::span<const std::byte> block) {
    if (shape.is_cooperative) [[unlikely]] {
        queue_cooperative(kernel, shape, config, block);
    } else {
        call_driver(kernel, shape, config, nullptr, DriverParams{block}.extra());
    }
    if (Pool::is_used()) [[unlikely]] {
        note_pool_memory(kernel, config.hStream, block);
    }
}

void record_launch(GraphRecording& recording, const KernelRef& kernel, const LaunchRequest& request,
                   const LaunchShape& shape, const CUlaunchConfig& config,
                   const PackedArguments& packed) {
    GraphLaunch launch{kernel, request, nullptr, memory_used_by(*kernel, packed)};
    launch.request.stream = {};
    const std::scoped_lock lock{recording.mutex};
    if (!shape.is_empty()) {
        queue_launch(*kernel, shape, config, packed.block);
        launch.node = last_node_of(*kernel->context, config.hStream);
    }
    recording.launches.push_back(std::move(launch));
}

bool is_watched(const KernelState& kernel) {
    return GraphRecording::any() || kernel.tracing.is_on();
}

/// For a launch that has attributes or no blocks, that is traced or saved, or that may belong to a
/// graph.
[[gnu::noinline]] void submit_unusual(const KernelRef& kernel, const LaunchCall& call,
                                      const LaunchShape& shape, const PackedArguments& packed,
                                      CUstream stream) {
    const LaunchRequest& request = Access::state(call.config());
    const AttributedConfig attributed{shape, request.is_dependent, stream};
    const CUlaunchConfig& config = attributed.get();
    const CaptureStatus capture =
        is_watched(*kernel) ? capture_of(*kernel->context, stream) : CaptureStatus{};
    if (!capture.is_active) {
        check_not_recording(kernel->label);
    }
    const auto queue = [&] {
        if (capture.recording) {
            record_launch(*capture.recording, kernel, request, shape, config, packed);
        } else if (!shape.is_empty()) {
            queue_launch(*kernel, shape, config, packed.block);
            kernel->context->history().add(kernel->entry_number, config, packed.block);
        }
    };
    const auto trace = [&] {
        kernel->tracing.run(
            {kernel->context, &kernel->entry->launched(), config, packed.block, call.site()},
            capture.is_active, std::ref(queue));
    };
    if (kernel->tracing.is_to_be_saved() && !capture.is_active && !shape.is_empty()) {
        launch_and_capture(*kernel, shape, stream, packed.block, std::ref(trace));
    } else {
        trace();
    }
}

/// Checks a launch, and queues it or records it in a graph.
[[gnu::flatten, gnu::noinline]] void submit(const KernelRef& kernel, const LaunchCall& call,
                                            const PackedArguments& packed) {
    const KernelState& state = *kernel;
    const LaunchRequest& request = Access::state(call.config());
    CUstream stream = stream_for(state, request);
    const LaunchShape shape = checked_shape(state, request, packed, stream);
    if (shape.is_cooperative || shape.cluster || request.is_dependent || shape.is_empty() ||
        is_watched(state)) [[unlikely]] {
        submit_unusual(kernel, call, shape, packed, stream);
        return;
    }
    const CUlaunchConfig config = config_of(shape, stream);
    queue_launch(state, shape, config, packed.block);
    state.context->history().add(state.entry_number, config, packed.block);
}

/// The block is all zeros.
[[gnu::always_inline]] inline void pack_and_submit(const KernelRef& kernel, const LaunchCall& call,
                                                   std::span<const Argument> arguments,
                                                   std::span<std::byte> block) {
    submit(
        kernel, call,
        pack_arguments(kernel->signature, arguments, block, {kernel->is_strict, kernel->context}));
}

/// Apart from the usual launch, since some compilers touch each page of a large frame.
template <std::size_t Room>
[[gnu::noinline]] void launch_with_room(const KernelRef& kernel, const LaunchCall& call,
                                        std::span<const Argument> arguments) {
    std::array<std::byte, Room> storage;  // NOLINT(*-member-init): only a part is used
    const auto block = std::span{storage}.first(Access::state(kernel->signature)->param_bytes);
    // glibc's memset clears a short block with a masked AVX-512 store, which was measured to add
    // 90 ns to a launch. Its memcpy adds nothing.
    static constexpr std::array<std::byte, Room> zeros{};
    std::copy_n(zeros.begin(), block.size(), block.begin());
    pack_and_submit(kernel, call, arguments, block);
}

}  // namespace

Kernel make_kernel(std::shared_ptr<const ModuleState> module, CUfunction function,
                   const Signature& signature, const std::string& label) {
    const Context& context = module->context();
    const LaunchLimits limits = open_limits(function, signature, context.device().limits, label);
    auto entry = std::make_shared<const HistoryEntry>(
        context.history(), Launched{printable(signature.name()), signature});
    return Access::make<Kernel>(std::make_shared<const KernelState>(
        KernelState{.context = &context,
                    .function = function,
                    .signature = signature,
                    .entry_number = entry->number(),
                    .tracing = Tracing{is_to_be_captured(signature)},
                    .bounds = module->bounds_of(signature),
                    .limits = limits,
                    .label = label,
                    .module = std::move(module),
                    .entry = std::move(entry)}));
}

[[gnu::noinline]] void refuse_launch(const KernelState& kernel, const Finding& finding,
                                     bool is_cover) {
    refuse(finding, {kernel.signature, {}, kernel.context->label(), is_cover});
}

LaunchShape checked_shape(const KernelState& kernel, const LaunchRequest& request,
                          const PackedArguments& packed, CUstream stream) {
    const LaunchShape shape = shape_for(request, packed.shared_bytes, kernel.limits);
    const DeviceMemory memory{*kernel.context, stream};
    const Findings findings =
        check_launch(kernel.signature, packed, shape, kernel.limits, &memory, kernel.bounds.get());
    memory.throw_if_failed();
    if (!findings.empty()) [[unlikely]] {
        refuse_launch(kernel, findings.front(), !request.block);
    }
    return shape;
}

void launch_with_views(const Kernel& kernel, const LaunchCall& call,
                       std::span<const Argument> arguments, std::span<const MemberView> views) {
    const KernelRef& state = Access::state(kernel);
    std::vector<std::byte> block(state->signature.param_bytes());
    PackedArguments packed =
        pack_arguments(state->signature, arguments, block, {state->is_strict, state->context});
    packed.views = views;
    submit(state, call, packed);
}

GraphMemory memory_used_by(const KernelState& kernel, const PackedArguments& packed) {
    GraphMemory held;
    held.keep_all_in(*kernel.context, packed.block);
    for (const auto& [index, address] : pointers_passed(kernel.signature, packed)) {
        held.add(address, fmt::format("argument {} of {}", index + 1, kernel.label));
    }
    return held;
}

}  // namespace detail

using detail::Access;

void Kernel::launch_described(const detail::LaunchCall& call,
                              std::span<const detail::Argument> arguments) const {
    const std::size_t size = Access::state(state_->signature)->param_bytes;
    if (std::array<std::byte, 64> small{}; size <= small.size()) [[likely]] {
        detail::pack_and_submit(state_, call, arguments, std::span{small}.first(size));
    } else if (size <= 1024) {
        detail::launch_with_room<1024>(state_, call, arguments);
    } else {
        detail::launch_with_room<detail::max_param_bytes>(state_, call, arguments);
    }
}

void Kernel::launch_values(const detail::LaunchCall& config, std::span<const Value> values) const {
    const detail::ArgumentList arguments{
        values.size(), [values](std::size_t i) { return detail::describe(values[i]); }};
    launch_described(config, arguments.get());
}

void Kernel::launch_packed(const detail::LaunchCall& config,
                           std::span<const std::byte> block) const {
    detail::submit(state_, config, {block});
}

Kernel Kernel::strict() const {
    auto state = std::make_shared<detail::KernelState>(*state_);
    state->is_strict = true;
    return Kernel{std::move(state)};
}

Occupancy Kernel::occupancy(const LaunchConfig& config) const {
    const detail::LaunchRequest& request = Access::state(config);
    const detail::LaunchShape shape = shape_for(request, 0, state_->limits);
    if (const auto finding = check_shape(shape, state_->limits)) {
        refuse_launch(*state_, *finding, !request.block);
    }
    return occupancy_of(*state_, shape);
}

std::size_t Kernel::max_shared_bytes() const noexcept {
    return state_->limits.max_shared_bytes;
}

const Signature& Kernel::signature() const noexcept {
    return state_->signature;
}

CUfunc_st* Kernel::native() const noexcept {
    return state_->function;
}

}  // namespace gantry
