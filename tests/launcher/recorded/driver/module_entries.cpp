#include "tests/launcher/recorded/driver/hardware.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace gantry::test {
namespace {

constexpr int largest_cluster = 16;

int function_attribute(CUfunction_attribute which, CUfunction function) {
    if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
        return function->max_shared_bytes;
    }
    return which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? recording().max_block_threads
                                                            : recording().static_shared_bytes;
}

std::vector<std::byte> params_in(void** extra) {
    if (extra == nullptr) {
        return {};
    }
    const auto* bytes = static_cast<const std::byte*>(extra[1]);
    return {bytes, bytes + *static_cast<std::size_t*>(extra[3])};
}

std::vector<std::byte> params_at(void** addresses, const std::string& kernel) {
    std::vector<std::byte> block;
    if (recording().ptx_kernels.contains(kernel)) {
        for (const auto& [offset, size] : recording().ptx_kernels.at(kernel)) {
            block.resize(offset + size);
            std::copy_n(static_cast<const std::byte*>(*addresses++), size, &block[offset]);
        }
    }
    return block;
}

unsigned product_of(const std::array<unsigned, 3>& extent) {
    return extent[0] * extent[1] * extent[2];
}

bool is_too_long(const RecordedLaunch& launch) {
    const auto layout = recording().ptx_kernels.find(launch.kernel);
    return layout != recording().ptx_kernels.end() && !layout->second.empty() &&
           launch.params.size() > layout->second.back().first + layout->second.back().second;
}

}  // namespace

RecordedLaunch launch_from(const CUlaunchConfig& config, const std::string& kernel,
                           void** addresses, void** extra) {
    RecordedLaunch launch{kernel,
                          {config.gridDimX, config.gridDimY, config.gridDimZ},
                          {config.blockDimX, config.blockDimY, config.blockDimZ},
                          config.sharedMemBytes,
                          config.hStream,
                          current_context(),
                          addresses != nullptr ? params_at(addresses, kernel) : params_in(extra)};
    // NOLINTBEGIN(*-union-access)
    for (const auto& [id, padding, value] : std::span{config.attrs, config.numAttrs}) {
        if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
            launch.is_cooperative = value.cooperative != 0;
        } else if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
            launch.is_dependent = value.programmaticStreamSerializationAllowed != 0;
        } else if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
            launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
        }
    }
    // NOLINTEND(*-union-access)
    return launch;
}

CUresult launch_kernel(const CUlaunchConfig& config, CUfunction function, void** addresses,
                       void** extra) {
    if (config.hStream == nullptr && current_context() == nullptr) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    if (!function->module->is_live) {
        ++recording().misuses;  // the real one crashes
        return CUDA_ERROR_INVALID_HANDLE;
    }
    if (recording().has_faulted) {
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    if (std::cmp_greater(config.sharedMemBytes, function->max_shared_bytes)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (recording().count_only) {
        ++recording().launch_count;
        return CUDA_SUCCESS;
    }
    RecordedLaunch launch = launch_from(config, function->name, addresses, extra);
    if (is_too_long(launch)) {
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    }
    if (product_of(launch.block) > 1024 || std::ranges::min(launch.grid) == 0) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (product_of(launch.cluster) > largest_cluster) {
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    }
    if (launch.is_cooperative && product_of(launch.grid) > 10 * (2048 / product_of(launch.block))) {
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    }
    if (launch.is_cooperative && extra != nullptr) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    queue(config.hStream, {.launch = std::move(launch), .function = function});
    return CUDA_SUCCESS;
}

CUmodule load_module(const void* code) {
    const bool is_elf = *static_cast<const char*>(code) == '\177';
    recording().loaded.emplace_back(is_elf ? "cubin" : "ptx");
    return create<CUmod_st>();
}

CUresult param_info(CUfunction function, std::size_t index, std::size_t* offset,
                    std::size_t* size) {
    const auto& params = recording().ptx_kernels.at(function->name);
    if (index >= params.size()) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    std::tie(*offset, *size) = params[index];
    return CUDA_SUCCESS;
}

Entries module_entries() {
    return {
        in_context("cuModuleLoadDataEx",
                   [](CUmodule* module, const void* code, unsigned, CUjit_option*, void**) {
                       *module = load_module(code);
                   }),
        freeing("cuModuleUnload",
                [](CUmodule module) {
                    for (const auto& variable : module->variables) {
                        release(variable.second);
                    }
                    destroy(module);
                }),
        in_context("cuModuleGetGlobal",
                   [](CUdeviceptr* address, std::size_t*, CUmodule module, const char* name) {
                       if (!module->variables.contains(name)) {
                           module->variables[name] = allocate(4096, CU_MEMORYTYPE_DEVICE);
                       }
                       *address = module->variables[name];
                   }),
        in_context("cuModuleGetFunction",
                   [](CUfunction* function, CUmodule module, const char* name) {
                       module->functions.push_back({name, module});
                       *function = &module->functions.back();
                   }),
        in_context("cuFuncGetParamInfo",
                   [](CUfunction function, std::size_t i, std::size_t* offset, std::size_t* size) {
                       return param_info(function, i, offset, size);
                   }),
        in_context("cuFuncGetAttribute",
                   [](int* value, CUfunction_attribute which, CUfunction function) {
                       *value = function_attribute(which, function);
                   }),
        in_context("cuFuncSetAttribute",
                   [](CUfunction function, CUfunction_attribute which, int value) {
                       if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
                           function->max_shared_bytes = value;
                       }
                       return value + recording().static_shared_bytes > 100'000
                                  ? CUDA_ERROR_INVALID_VALUE
                                  : CUDA_SUCCESS;
                   }),
        in_context("cuOccupancyMaxPotentialBlockSize",
                   [](int*, int* threads, CUfunction, CUoccupancyB2DSize, std::size_t, int) {
                       *threads = recording().best_block_threads;
                   }),
        in_context(
            "cuOccupancyMaxActiveBlocksPerMultiprocessor",
            [](int* blocks, CUfunction, int threads, std::size_t) { *blocks = 2048 / threads; }),
        in_context("cuOccupancyMaxActiveClusters",
                   [](int* clusters, CUfunction, const CUlaunchConfig*) { *clusters = 3; }),
        in_context("cuOccupancyMaxPotentialClusterSize",
                   [](int* size, CUfunction, const CUlaunchConfig*) { *size = largest_cluster; }),
        anywhere("cuLaunchKernelEx",
                 [](const CUlaunchConfig* config, CUfunction function, void** addresses,
                    void** extra) { return launch_kernel(*config, function, addresses, extra); }),
        in_context("cuGraphExecKernelNodeSetParams",
                   [](CUgraphExec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* given) {
                       node->launch.grid = {given->gridDimX, given->gridDimY, given->gridDimZ};
                       node->launch.block = {given->blockDimX, given->blockDimY, given->blockDimZ};
                       node->launch.shared_bytes = given->sharedMemBytes;
                       node->launch.params =
                           given->kernelParams != nullptr
                               ? params_at(given->kernelParams, node->launch.kernel)
                               : params_in(given->extra);
                   }),
        in_context("cuTensorMapEncodeTiled",
                   [](CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                      const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                      const cuuint32_t*, CUtensorMapInterleave, CUtensorMapSwizzle,
                      CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
                       std::vector<std::uint64_t> seen{type};
                       std::copy_n(extents, rank, std::back_inserter(seen));
                       std::copy_n(strides, rank - 1, std::back_inserter(seen));
                       std::copy_n(box, rank, std::back_inserter(seen));
                       recording().tensor_map = seen;
                       map->opaque[0] = std::bit_cast<std::uint64_t>(address);
                   }),
    };
}

}  // namespace gantry::test
