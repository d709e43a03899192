#include "tests/launcher/recorded/driver/hardware.hpp"

#include <cstdlib>
#include <utility>

#ifdef __SANITIZE_THREAD__
extern "C" {
void AnnotateIgnoreSyncBegin(const char* file, int line);
void AnnotateIgnoreSyncEnd(const char* file, int line);
void AnnotateIgnoreWritesBegin(const char* file, int line);  // and reads
void AnnotateIgnoreWritesEnd(const char* file, int line);
}
#endif

namespace gantry::test {

// Neither is destroyed, as the real driver's state outlives a host's static objects.
// NOLINTBEGIN(*-avoid-non-const-global-variables)
Recording& recording() {
    static Recording& state = *new Recording;
    return state;
}

Hardware& hardware() {
    static Hardware& state = *new Hardware;
    return state;
}
// NOLINTEND(*-avoid-non-const-global-variables)

std::vector<CUcontext>& context_stack() {
    // The main thread's must outlive its thread-local objects, which die before the static ones.
    static auto& main_stack = *new std::vector<CUcontext>;  // NOLINT(*-non-const-global-variables)
    if (gettid() == getpid()) {
        return main_stack;
    }
    static thread_local std::vector<CUcontext> stack;
    return stack;
}

CUcontext current_context() {
    return context_stack().empty() ? nullptr : context_stack().back();
}

CUstreamCaptureMode& capture_mode() {
    static thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    return mode;
}

Inside::Inside() {
#ifdef __SANITIZE_THREAD__
    AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
#endif
    hardware().mutex.lock();
}

Inside::~Inside() {
    hardware().mutex.unlock();
#ifdef __SANITIZE_THREAD__
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
#endif
}

CUresult enter(const char* name, Needs needs) {
    Recording& state = recording();
    if (std::string_view{name}.starts_with("cuGetError")) {
        return CUDA_SUCCESS;
    }
    if (getpid() != hardware().process) {
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    if (!state.count_only) {
        state.calls.emplace_back(name);
        if (const auto failure = state.failures.extract(name)) {
            return failure.mapped();
        }
        if (state.calls.size() == state.failing_call) {
            return CUDA_ERROR_UNKNOWN;
        }
    }
    if (needs.context && current_context() == nullptr) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    if (needs.no_fault && state.has_faulted) {
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    if (needs.no_capture && state.is_capturing &&
        capture_mode() != CU_STREAM_CAPTURE_MODE_RELAXED) {
        ++state.misuses;
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    return CUDA_SUCCESS;
}

void destroy(Object* object) {
    if (std::exchange(object->is_live, false)) {
        --recording().live_handles;
    } else {
        ++recording().misuses;
    }
}

CUcontext create_context(int ordinal) {
    return &hardware().hosts_contexts.emplace_back(CUctx_st{ordinal, ++hardware().last_id});
}

CUstream create_stream(CUcontext context) {
    return create<CUstream_st>(context);
}

void destroy_stream(CUstream stream) {
    destroy(stream);
}

void wipe_context(CUcontext context) {
    for (const auto& object : hardware().objects) {
        if (object->is_live && object->context == context) {
            destroy(object.get());
        }
    }
    for (auto next = hardware().memory.begin(); next != hardware().memory.end();) {
        if (const auto one = next++; one->second.context == context) {
            release(one->first);
        }
    }
    context->id = context->retains != 0 ? ++hardware().last_id : 0;
    context->peers.clear();
    recording().has_faulted = false;
}

void forget_leaks() {
    hardware().objects.clear();
    hardware().memory.clear();
    for (CUctx_st& context : hardware().primary) {
        context.retains = 0;
        context.peers.clear();
    }
    context_stack().clear();
    capture_mode() = CU_STREAM_CAPTURE_MODE_GLOBAL;
    recording().live_handles = 0;
    recording().allocated_bytes = 0;
}

}  // namespace gantry::test

// NOLINTBEGIN(readability-identifier-naming): the names are cuda.h's

/// RECORDING_DRIVER_VERSION makes it claim another version.
CUresult cuDriverGetVersion(int* driverVersion) {
    const char* claimed = secure_getenv("RECORDING_DRIVER_VERSION");
    *driverVersion = claimed == nullptr ? 12'040 : std::stoi(claimed);
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* symbol, void** pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* /*symbolStatus*/) {
    using namespace gantry::test;
    static const std::array groups{device_entries(), module_entries(),  memory_entries(),
                                   stream_entries(), texture_entries(), foreign_entries()};
    hardware();  // notes this process as the one that started the driver
    *pfn = nullptr;
    // A name may have another function for the per-thread stream, or for a far later CUDA.
    const char* variant = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? "_ptsz" : "";
    variant = cudaVersion >= 99'000 ? "_v99" : variant;
    for (const std::string& name : {std::string{symbol}, symbol + std::string{variant}}) {
        for (const Entries& entries : groups) {
            if (const auto entry = entries.find(name); entry != entries.end()) {
                *pfn = entry->second;
            }
        }
    }
    return CUDA_SUCCESS;
}

/// For a program that is linked with the driver, or that asks `dlsym` for its launches.
// NOLINTNEXTLINE(*-declaration-parameter-name)
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned x, unsigned y, unsigned z, unsigned shared_bytes, CUstream stream,
                        void** addresses, void** extra) {
    const gantry::test::Inside inside;
    return gantry::test::launch_kernel(
        {grid_x, grid_y, grid_z, x, y, z, shared_bytes, stream, nullptr, 0}, function, addresses,
        extra);
}

// NOLINTEND(readability-identifier-naming)
