#include "tools/preload/checker/launches.hpp"

#include "launcher/stream/stream_capture.hpp"
#include "ptx/os/access.hpp"
#include "ptx/os/process.hpp"
#include "tools/preload/checker/arguments.hpp"
#include "tools/preload/checker/calls.hpp"

#include <link.h>

#include <bit>
#include <cstdio>
#include <cstdlib>

namespace gantry::preload {

using detail::driver;

// NOLINTBEGIN(*-avoid-const-or-ref-data-members)
struct Launches::One {
    const SeenKernel& kernel;
    const CUlaunchConfig& config;
    detail::LaunchShape shape;
    std::span<const std::byte> block;
    const Stack* stack{nullptr};  ///< null for the present one
    std::uint64_t number{0};
    LaunchResult verdict{LaunchResult::skipped};
};
// NOLINTEND(*-avoid-const-or-ref-data-members)

/// Calls the driver the first time, and then repeats its answer.
class Launches::OnlyOnce {
public:
    explicit OnlyOnce(Proceed proceed) noexcept : proceed_{proceed} {}

    CUresult operator()() noexcept { return result_ ? *result_ : result_.emplace(proceed_()); }

private:
    Proceed proceed_;
    std::optional<CUresult> result_;
};

namespace {

/// The driver's answers to a launch that is itself at fault.
bool is_refusal(CUresult result) noexcept {
    return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
           result == CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

/// With scalars on the host, cuBLAS gives some kernels both their values and the addresses of its
/// own copies on the stack, which the kernels leave alone.
bool is_scalar_of_cublas(const detail::Finding& finding, const Stack& stack) {
    const auto* pointer = std::get_if<detail::LocatedPointer>(&finding.facts);
    constexpr std::uintptr_t frames_of_cublas = 1U << 20U;
    return pointer != nullptr && pointer->info.kind == detail::AddressInfo::Kind::pageable_host &&
           pointer->address - std::bit_cast<std::uintptr_t>(__builtin_frame_address(0)) <
               frames_of_cublas &&
           std::ranges::any_of(
               stack,
               [](std::uintptr_t frame) {
                   const link_map* object = detail::object_at(frame);
                   return object != nullptr && std::string_view{object->l_name}.find(
                                                   "/libcublas") != std::string_view::npos;
               });
}

}  // namespace

bool is_capturing(CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    // NOLINTNEXTLINE(*-cstyle-cast): the driver's macro
    if (stream != nullptr && stream != CU_STREAM_LEGACY) {
        driver().stream_capturing(stream, &status);
    }
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void Launches::begin(One& launch) const {
    launch.number = ++*launch.kernel.launches;
    if (reporter_->settings().lists) [[unlikely]] {
        const Signature& signature = launch.kernel.signature();
        reporter_->add({Record::Kind::listed, detail::launch_text({signature.name(), signature},
                                                                  launch.config, launch.block)});
    }
}

void Launches::end(const One& launch) const {
    if (launch.verdict != LaunchResult::wrong) {
        reporter_->count(launch.verdict);
    }
}

/// A wrong launch is counted at once, since the process may not outlive it.
[[gnu::noinline]] void Launches::report(One& launch, const detail::ForeignVerdict& verdict) const {
    const Occasion occasion{&launch.kernel.signature(), launch.kernel.context->label(),
                            launch.number,
                            launch.stack == nullptr ? current_stack() : *launch.stack};
    if (!verdict.wrong.empty() &&
        std::exchange(launch.verdict, LaunchResult::wrong) != LaunchResult::wrong) {
        reporter_->count(LaunchResult::wrong);
    }
    for (const detail::Finding& finding : verdict.wrong) {
        reporter_->add(finding, Record::Kind::wrong, occasion);
    }
    for (const detail::Finding& finding : verdict.doubtful) {
        if (!is_scalar_of_cublas(finding, occasion.stack)) {
            reporter_->add(finding, Record::Kind::doubtful, occasion);
        }
    }
    if (!verdict.wrong.empty() && reporter_->settings().stops) {
        // No exit handler runs, since one may launch, or wait for this thread.
        static_cast<void>(std::fflush(nullptr));
        reporter_->claim(stop_mark);
        std::_Exit(1);
    }
}

void Launches::check(One& launch, ProgramMemory::Circumstances circumstances) const {
    if (launch.kernel.is_skipped) {
        return;
    }
    circumstances.has_device_heap = kernels_->has_device_heap();
    const detail::ForeignCheck& foreign = launch.kernel.check;
    detail::ForeignVerdict verdict;
    // What is reported rests on the driver's word.
    for (const bool trusts_records : {true, false}) {
        circumstances.trusts_records = trusts_records;
        const ProgramMemory memory{*launch.kernel.context, *allocations_, circumstances};
        verdict = foreign.check(launch.block, launch.shape, memory);
        memory.throw_if_failed();
        if ((verdict.wrong.empty() && verdict.doubtful.empty()) || !memory.has_trusted_a_record())
            [[likely]] {
            break;
        }
    }
    const LaunchResult unproved =
        foreign.has_ptx() ? LaunchResult::unproved : LaunchResult::without_ptx;
    launch.verdict = verdict.is_proved ? LaunchResult::proved : unproved;
    if (!verdict.wrong.empty() || !verdict.doubtful.empty()) [[unlikely]] {
        report(launch, verdict);
    }
}

void Launches::explain_if_refused(One& launch, CUresult result) const {
    if (!is_refusal(result) || launch.kernel.is_skipped || launch.shape.is_empty()) [[likely]] {
        return;
    }
    const detail::ContextSwitch current{launch.kernel.context->handle()};
    const auto limit = [function = launch.kernel.loaded_function()](CUfunction_attribute which) {
        int value = 0;
        driver().function_attribute(&value, which, function);
        return static_cast<std::size_t>(value);
    };
    report(launch,
           {.wrong = launch.kernel.check.explain_refusal(
                launch.block.size(), launch.shape, limit(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                limit(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES))});
}

[[gnu::noinline]] void Launches::capture(const One& launch,
                                         const std::function<void()>& run) const {
    const Signature& signature = launch.kernel.signature();
    const std::string label = "kernel " + signature.name();
    const std::string& path = reporter_->settings().capture_path;
    try {
        if (!detail::Access::state(signature)->code) {
            detail::fail(ErrorCode::bad_input, "the code of {} could not be read", label);
        }
        if (launch.block.size() < signature.param_bytes()) {
            detail::fail(ErrorCode::bad_input, "{} is given only a part of its parameters", label);
        }
        auto [module, library] = launch.kernel.owner;
        if (library != nullptr) {
            const detail::ContextSwitch current{launch.kernel.context->handle()};
            calls().library_module(&module, library);
        }
        capture_launch({launch.kernel.context, signature, module, label}, launch.shape,
                       launch.config.hStream, launch.block, path, [&] {
                           // The inputs are saved by now.
                           reporter_->add({.kind = Record::Kind::captured,
                                           .kernel = signature.name(),
                                           .launch = launch.number});
                           run();
                       });
    } catch (const Error& error) {
        reporter_->note(fmt::format("--capture failed: {}", error.what()));
    }
}

[[gnu::noinline]] void Launches::record(const SeenKernel& kernel, const DriverLaunch& call) {
    if (kernel.is_library_kernel) {
        // The node has this handle in place of the one that it was given.
        const detail::ContextSwitch current{kernel.context->handle()};
        kernels_->found(kernel.loaded_function(), reinterpret_cast<CUkernel>(call.function));
    }
    if (call.addresses != nullptr || kernel.is_skipped) {
        return;
    }
    const GivenBlock block{call, kernel.signature()};
    const detail::ForeignVerdict verdict = kernel.check.check_size(block.bytes().size());
    if (!verdict.wrong.empty()) {
        One launch{kernel, call.config, shape_of(call), block.bytes()};
        begin(launch);
        report(launch, verdict);
    }
}

void Launches::check_and_launch(const DriverLaunch& call, OnlyOnce& launch) {
    CUstream stream = call.config.hStream;
    const auto kernel = kernels_->kernel(call.function, stream);
    const GivenBlock block{call, kernel->signature()};
    One one{*kernel, call.config, shape_of(call), block.bytes()};
    if (may_be_captured_ && is_capturing(stream)) [[unlikely]] {
        record(*kernel, call);
        if (launch() == CUDA_SUCCESS) {
            graphs_->node_set(last_node_of(*kernel->context, stream), kernel->context->handle());
        }
        one.number = *kernel->launches + 1;
        explain_if_refused(one, launch());
        return;
    }
    begin(one);
    check(one, {});
    if (kernel->is_wished) [[unlikely]] {
        const auto& wish = reporter_->settings().capture;
        if (wish && reporter_->count_wished() == wish->launch && reporter_->claim(capture_mark)) {
            capture(one, std::ref(launch));
        }
    }
    explain_if_refused(one, launch());
    end(one);
}

[[gnu::flatten]] CUresult Launches::launch(const DriverLaunch& call, Proceed proceed) noexcept {
    OnlyOnce launch_once{proceed};
    try {
        check_and_launch(call, launch_once);
    } catch (const std::exception& error) {
        reporter_->count(LaunchResult::unchecked);
        reporter_->note(std::string{"a launch is not checked: "} + error.what());
    }
    return launch_once();
}

void Launches::launch_graph(CUgraphExec replay) {
    const std::shared_ptr<const Replay> content = graphs_->find(replay);
    if (!content) {
        reporter_->count(LaunchResult::unchecked);
        reporter_->note("a graph is not checked, since its nodes could not be followed");
        return;
    }
    for (const auto& [node, stored] : content->launches) {
        if (content->disabled.contains(node)) {
            continue;
        }
        if (!stored.kernel) {
            reporter_->count(LaunchResult::unchecked);
            continue;
        }
        One one{*stored.kernel, stored.config, shape_of({.config = stored.config}), stored.block,
                &stored.stack};
        begin(one);
        check(one,
              {.is_device_guessed = stored.is_device_guessed, .of_graph = content->allocations});
        end(one);
    }
}

}  // namespace gantry::preload
