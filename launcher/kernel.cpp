#include <gantry/kernel.hpp>

#include "launcher/device_state.hpp"
#include "launcher/kernel_state.hpp"
#include "launcher/pointer_check.hpp"
#include "ptx/abi/packing.hpp"
#include "ptx/abi/param_offsets.hpp"
#include "ptx/abi/signature.hpp"
#include "ptx/host/access.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace gantry {
namespace {

using detail::Access;
using detail::driver;

void call_driver(const detail::KernelState& kernel, const CUlaunchConfig& config, void** extra) {
    const auto& launch = driver().launch;
    // A created stream tells the driver its context, which saves switching to it: 3% of a launch.
    // That is documented only for context-less kernels, so a driver that objects is asked again.
    if (config.hStream != nullptr) {
        const CUresult result = launch.attempt(&config, kernel.function, nullptr, extra);
        if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_INVALID_HANDLE) {
            launch.check(result, kernel.label);
            return;
        }
    }
    const detail::ContextScope scope{*kernel.context};
    launch.about(kernel.label, &config, kernel.function, nullptr, extra);
}

[[gnu::flatten]] void submit(const detail::KernelState& kernel,
                             const detail::LaunchRequest& request,
                             std::span<const std::byte> block) {
    const auto [grid, threads] =
        shape_of(request, kernel.context->device(), kernel.limits, kernel.label);
    CUstream stream = nullptr;
    if (request.stream) {
        const detail::StreamState& state = *Access::state(*request.stream);
        check_same_device(state, *kernel.context, kernel.label);
        stream = state.handle;
    }
    if (grid[0] == 0) {
        return;
    }

    const CUlaunchConfig config{.gridDimX = static_cast<unsigned>(grid[0]),
                                .gridDimY = static_cast<unsigned>(grid[1]),
                                .gridDimZ = static_cast<unsigned>(grid[2]),
                                .blockDimX = static_cast<unsigned>(threads[0]),
                                .blockDimY = static_cast<unsigned>(threads[1]),
                                .blockDimZ = static_cast<unsigned>(threads[2]),
                                .sharedMemBytes = static_cast<unsigned>(request.shared_bytes),
                                .hStream = stream,
                                .attrs = nullptr,
                                .numAttrs = 0};
    std::size_t size = block.size();
    // NOLINTBEGIN(*-cstyle-cast,*-const-cast): the driver's macros; it only reads the block
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, const_cast<std::byte*>(block.data()),
                               CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    // NOLINTEND(*-cstyle-cast,*-const-cast)
    call_driver(kernel, config, block.empty() ? nullptr : extra.data());
}

/// The block is all zeros.
void pack_and_submit(const detail::KernelState& kernel, const detail::LaunchRequest& request,
                     std::span<const detail::Argument> arguments, std::span<std::byte> block) {
    const detail::Destination destination{
        kernel.context, request.stream ? Access::state(*request.stream)->handle : nullptr,
        detail::is_own_memory, detail::obstacle_at};
    pack_arguments(kernel.signature, arguments, block, {kernel.is_strict, &destination});
    submit(kernel, request, block);
}

/// Apart from the usual launch, since some compilers touch each page of a large frame.
template <std::size_t Room>
[[gnu::noinline]] void launch_with_room(const detail::KernelState& kernel,
                                        const detail::LaunchRequest& request,
                                        std::span<const detail::Argument> arguments) {
    std::array<std::byte, Room> storage;  // NOLINT(*-member-init): only a part is used
    const auto block = std::span{storage}.first(Access::state(kernel.signature)->param_bytes);
    // glibc's memset clears a short block with a masked AVX-512 store, which was measured to add
    // 90 ns to a launch. Its memcpy adds nothing.
    static constexpr std::array<std::byte, Room> zeros{};
    std::copy_n(zeros.begin(), block.size(), block.begin());
    pack_and_submit(kernel, request, arguments, block);
}

}  // namespace

detail::KernelLimits detail::query_limits(CUfunction function, std::string_view label) {
    int max_threads = 0;
    driver().function_attribute.about(label, &max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                      function);
    int max_shared = 0;
    driver().function_attribute.about(label, &max_shared,
                                      CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    int blocks_to_fill = 0;
    int best_threads = 0;
    driver().best_block_size.about(label, &blocks_to_fill, &best_threads, function, nullptr, 0, 0);
    return {.max_block_threads = max_threads,
            .best_block_threads = best_threads > 0 ? best_threads : max_threads,
            .max_shared_bytes = static_cast<std::size_t>(max_shared)};
}

void Kernel::launch_described(const LaunchConfig& config,
                              std::span<const detail::Argument> arguments) const {
    const std::size_t size = Access::state(state_->signature)->param_bytes;
    if (std::array<std::byte, 64> small{}; size <= small.size()) {
        pack_and_submit(*state_, Access::state(config), arguments, std::span{small}.first(size));
    } else if (size <= 1024) {
        launch_with_room<1024>(*state_, Access::state(config), arguments);
    } else {
        launch_with_room<detail::max_param_bytes>(*state_, Access::state(config), arguments);
    }
}

void Kernel::launch_values(const LaunchConfig& config, std::span<const Value> values) const {
    std::array<detail::Argument, 32> few;
    std::vector<detail::Argument> many(values.size() > few.size() ? values.size() : 0);
    const auto arguments = many.empty() ? std::span{few}.first(values.size()) : std::span{many};
    std::ranges::transform(values, arguments.begin(),
                           [](const Value& value) { return detail::describe(value); });
    launch_described(config, arguments);
}

Kernel Kernel::strict() const {
    auto state = std::make_shared<detail::KernelState>(*state_);
    state->is_strict = true;
    return Kernel{std::move(state)};
}

void Kernel::launch_packed(const LaunchConfig& config, std::span<const std::byte> block) const {
    state_->signature.check_block(block);
    submit(*state_, Access::state(config), block);
}

const Signature& Kernel::signature() const noexcept {
    return state_->signature;
}

CUfunc_st* Kernel::native() const noexcept {
    return state_->function;
}

}  // namespace gantry
