#include "tests/launcher/recorded/recording.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>
#include <span>
#include <string_view>

struct CUctx_st {};
struct CUstream_st {};
struct CUevent_st {};
struct CUfunc_st {
    std::string name;
};
struct CUmod_st {
    std::list<CUfunc_st> functions;
};

namespace gantry::test {

Recording& recording() {
    static Recording state;
    return state;
}

std::vector<CUcontext>& context_stack() {
    static thread_local std::vector<CUcontext> stack;
    return stack;
}

namespace {

constexpr std::size_t memory_bytes = std::size_t{1} << 30U;

struct Hardware {
    std::mutex mutex;
    std::array<CUctx_st, 2> contexts{};
    struct Memory {
        std::vector<std::byte> bytes;
        int ordinal{0};
    };
    std::map<CUdeviceptr, Memory> memory;
};

Hardware& hardware() {
    static Hardware state;
    return state;
}

CUcontext current_context() {
    return context_stack().empty() ? nullptr : context_stack().back();
}

enum class Needs : unsigned char { nothing, context };

CUresult enter(const char* name, Needs needs) {
    if (!recording().count_only) {
        recording().calls.emplace_back(name);
        if (const auto failure = recording().failures.extract(name)) {
            return failure.mapped();
        }
    }
    const bool lacks_context = needs == Needs::context && current_context() == nullptr;
    return lacks_context ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
}

using Entry = std::pair<const std::string_view, void*>;

template <class Body, class Result, class... Params>
void* wrap(const char* name, Needs needs, Result (* /*signature*/)(Params...)) {
    static const auto about = std::pair{name, needs};
    return reinterpret_cast<void*>(+[](Params... params) -> CUresult {
        const std::scoped_lock lock{hardware().mutex};
        if (const CUresult result = enter(about.first, about.second); result != CUDA_SUCCESS) {
            return result;
        }
        if constexpr (std::is_void_v<Result>) {
            Body{}(params...);
            return CUDA_SUCCESS;
        } else {
            return Body{}(params...);
        }
    });
}

/// A body that returns nothing succeeds.
template <class Body>
Entry anywhere(const char* name, Body body) {
    return {name, wrap<Body>(name, Needs::nothing, +body)};
}

template <class Body>
Entry in_context(const char* name, Body body) {
    return {name, wrap<Body>(name, Needs::context, +body)};
}

template <class Object>
Object* create() {
    ++recording().live_handles;
    return new Object;
}

template <class Object>
void destroy(Object* object) {
    --recording().live_handles;
    delete object;
}

int device_attribute(CUdevice_attribute which) {
    const std::map<CUdevice_attribute, int> values{
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, recording().capability_major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 2'147'483'647},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65'535},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65'535},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
        {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, recording().reaches_pageable_memory ? 1 : 0},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024}};
    return values.at(which);
}

void record_launch(const CUlaunchConfig& config, CUfunction function, void** extra) {
    ++recording().launch_count;
    if (recording().count_only) {
        return;
    }
    std::span<const std::byte> params;
    if (extra != nullptr) {
        params = {static_cast<std::byte*>(extra[1]), *static_cast<std::size_t*>(extra[3])};
    }
    recording().launches.push_back({function->name,
                                    {config.gridDimX, config.gridDimY, config.gridDimZ},
                                    {config.blockDimX, config.blockDimY, config.blockDimZ},
                                    config.sharedMemBytes,
                                    config.hStream,
                                    current_context(),
                                    {params.begin(), params.end()}});
}

std::byte* bytes_at(CUdeviceptr address) {
    return std::bit_cast<std::byte*>(address);
}

Region region_at(CUdeviceptr address) {
    for (const auto& [start, memory] : hardware().memory) {
        if (address - start < memory.bytes.size()) {
            return {start, memory.bytes.size(), CU_MEMORYTYPE_DEVICE, memory.ordinal, 0};
        }
    }
    for (const Region& region : recording().regions) {
        if (address - region.start < region.size) {
            return region;
        }
    }
    return {};
}

void pointer_attribute(CUpointer_attribute which, void* value, CUdeviceptr address) {
    const Region region = region_at(address);
    if (which == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
        *static_cast<unsigned*>(value) = region.type;
    } else if (which == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
        *static_cast<int*>(value) = region.ordinal;
    } else {
        const bool is_own =
            region.type == CU_MEMORYTYPE_DEVICE &&
            current_context() == &hardware().contexts.at(static_cast<std::size_t>(region.ordinal));
        const CUdeviceptr seen_at = is_own ? region.start : region.seen_at;
        *static_cast<CUdeviceptr*>(value) = seen_at == 0 ? 0 : seen_at + (address - region.start);
    }
}

using Entries = std::map<std::string_view, void*>;

Entries device_entries() {
    return {
        anywhere("cuInit", [](unsigned) {}),
        anywhere("cuGetErrorName",
                 [](CUresult result, const char** name) {
                     *name = result == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE"
                                                            : "CUDA_ERROR_INJECTED";
                 }),
        anywhere("cuGetErrorString", [](CUresult, const char** text) { *text = "as asked"; }),
        anywhere("cuDeviceGetCount", [](int* count) { *count = 2; }),
        anywhere("cuDeviceGet", [](CUdevice* device, int ordinal) { *device = ordinal; }),
        anywhere("cuDeviceGetName",
                 [](char* name, int, CUdevice) { std::ranges::copy("Recorder", name); }),
        anywhere("cuDeviceGetAttribute", [](int* value, CUdevice_attribute which,
                                            CUdevice) { *value = device_attribute(which); }),
        anywhere("cuDeviceTotalMem", [](std::size_t* bytes, CUdevice) { *bytes = memory_bytes; }),
        anywhere("cuDevicePrimaryCtxRetain",
                 [](CUcontext* context, CUdevice device) {
                     ++recording().live_handles;
                     *context = &hardware().contexts.at(static_cast<std::size_t>(device));
                 }),
        anywhere("cuDevicePrimaryCtxRelease", [](CUdevice) { --recording().live_handles; }),
        anywhere("cuCtxGetCurrent", [](CUcontext* context) { *context = current_context(); }),
        anywhere("cuCtxPushCurrent", [](CUcontext context) { context_stack().push_back(context); }),
        in_context("cuCtxPopCurrent", [](CUcontext*) { context_stack().pop_back(); }),
        in_context("cuCtxSynchronize", [] {}),
    };
}

Entries module_entries() {
    return {
        in_context("cuModuleLoadDataEx",
                   [](CUmodule* module, const void* code, unsigned, CUjit_option*, void**) {
                       const bool is_elf = *static_cast<const char*>(code) == '\177';
                       recording().loaded.emplace_back(is_elf ? "cubin" : "ptx");
                       *module = create<CUmod_st>();
                   }),
        in_context("cuModuleUnload", [](CUmodule module) { destroy(module); }),
        in_context("cuModuleGetFunction",
                   [](CUfunction* function, CUmodule module, const char* name) {
                       module->functions.push_back({name});
                       *function = &module->functions.back();
                   }),
        in_context("cuFuncGetParamInfo",
                   [](CUfunction function, std::size_t i, std::size_t* offset, std::size_t* size) {
                       const auto& params = recording().ptx_kernels.at(function->name);
                       if (i >= params.size()) {
                           return CUDA_ERROR_INVALID_VALUE;
                       }
                       std::tie(*offset, *size) = params[i];
                       return CUDA_SUCCESS;
                   }),
        in_context("cuFuncGetAttribute",
                   [](int* value, CUfunction_attribute which, CUfunction) {
                       *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
                                    ? recording().max_block_threads
                                    : 49'152;
                   }),
        in_context("cuOccupancyMaxPotentialBlockSize",
                   [](int*, int* threads, CUfunction, CUoccupancyB2DSize, std::size_t, int) {
                       *threads = recording().best_block_threads;
                   }),
        anywhere("cuLaunchKernelEx",
                 [](const CUlaunchConfig* config, CUfunction function, void**, void** extra) {
                     if (config->hStream == nullptr && current_context() == nullptr) {
                         return CUDA_ERROR_INVALID_CONTEXT;
                     }
                     record_launch(*config, function, extra);
                     return CUDA_SUCCESS;
                 }),
    };
}

Entries memory_entries() {
    return {
        in_context("cuMemAlloc",
                   [](CUdeviceptr* address, std::size_t bytes) {
                       if (bytes == 0) {
                           return CUDA_ERROR_INVALID_VALUE;
                       }
                       if (bytes > memory_bytes - recording().allocated_bytes) {
                           return CUDA_ERROR_OUT_OF_MEMORY;
                       }
                       std::vector<std::byte> memory(bytes);
                       *address = reinterpret_cast<CUdeviceptr>(memory.data());
                       const bool is_second = current_context() != hardware().contexts.data();
                       hardware().memory[*address] = {std::move(memory), is_second ? 1 : 0};
                       recording().allocated_bytes += bytes;
                       return CUDA_SUCCESS;
                   }),
        in_context("cuMemFree",
                   [](CUdeviceptr address) {
                       recording().allocated_bytes -= hardware().memory.at(address).bytes.size();
                       hardware().memory.erase(address);
                   }),
        in_context("cuMemGetInfo",
                   [](std::size_t* free, std::size_t* total) {
                       *free = memory_bytes - recording().allocated_bytes;
                       *total = memory_bytes;
                   }),
        anywhere(
            "cuPointerGetAttributes",
            [](unsigned count, CUpointer_attribute* which, void** values, CUdeviceptr address) {
                for (unsigned i = 0; i < count; ++i) {
                    pointer_attribute(which[i], values[i], address);
                }
            }),
        in_context("cuMemcpyHtoD", [](CUdeviceptr to, const void* from,
                                      std::size_t n) { std::memcpy(bytes_at(to), from, n); }),
        in_context("cuMemcpyDtoH", [](void* to, CUdeviceptr from,
                                      std::size_t n) { std::memcpy(to, bytes_at(from), n); }),
        in_context("cuMemcpyDtoHAsync", [](void* to, CUdeviceptr from, std::size_t n,
                                           CUstream) { std::memcpy(to, bytes_at(from), n); }),
        in_context("cuMemsetD8Async", [](CUdeviceptr to, unsigned char value, std::size_t n,
                                         CUstream) { std::memset(bytes_at(to), value, n); }),
    };
}

Entries stream_entries() {
    return {
        in_context("cuStreamCreate",
                   [](CUstream* stream, unsigned) { *stream = create<CUstream_st>(); }),
        in_context("cuStreamDestroy", [](CUstream stream) { destroy(stream); }),
        in_context("cuStreamSynchronize", [](CUstream) {}),
        in_context("cuStreamQuery", [](CUstream) {}),
        in_context("cuStreamIsCapturing",
                   [](CUstream, CUstreamCaptureStatus* status) {
                       *status = recording().is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                          : CU_STREAM_CAPTURE_STATUS_NONE;
                   }),
        in_context("cuStreamWaitEvent", [](CUstream, CUevent, unsigned) {}),
        in_context("cuEventCreate",
                   [](CUevent* event, unsigned) { *event = create<CUevent_st>(); }),
        in_context("cuEventDestroy", [](CUevent event) { destroy(event); }),
        in_context("cuEventRecord", [](CUevent, CUstream) {}),
        in_context("cuEventSynchronize", [](CUevent) {}),
        in_context("cuEventQuery", [](CUevent) {}),
        in_context("cuEventElapsedTime", [](float* time, CUevent, CUevent) { *time = 1; }),
    };
}

}  // namespace
}  // namespace gantry::test

// NOLINTBEGIN(readability-identifier-naming): the names are cuda.h's

/// RECORDING_DRIVER_VERSION makes it claim another version.
CUresult cuDriverGetVersion(int* driverVersion) {
    const char* claimed = secure_getenv("RECORDING_DRIVER_VERSION");
    *driverVersion = claimed == nullptr ? 12'040 : std::stoi(claimed);
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* symbol, void** pfn, int /*cudaVersion*/, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* /*symbolStatus*/) {
    using namespace gantry::test;
    static const std::array groups{device_entries(), module_entries(), memory_entries(),
                                   stream_entries()};
    *pfn = nullptr;
    for (const Entries& entries : groups) {
        if (const auto entry = entries.find(symbol); entry != entries.end()) {
            *pfn = entry->second;
        }
    }
    return CUDA_SUCCESS;
}

// NOLINTEND(readability-identifier-naming)
