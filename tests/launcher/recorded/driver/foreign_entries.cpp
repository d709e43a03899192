#include "tests/launcher/recorded/driver/hardware.hpp"

#include <algorithm>
#include <array>
#include <bit>

// The entries that the library has no use for: those of other programs, and of `gantry check`.
namespace gantry::test {
namespace {

/// A `CUlibrary` is a module here, and a `CUkernel` a function.
CUfunction add_function(CUmodule module, const std::string& name, bool is_library_kernel) {
    return &module->functions.emplace_back(
        CUfunc_st{.name = name, .module = module, .is_library_kernel = is_library_kernel});
}

template <bool IsLibraryKernel>
Entry name_entry(const char* name) {
    return anywhere(name, [](const char** symbol, CUfunction function) {
        *symbol = function->name.c_str();
        return function->is_library_kernel == IsLibraryKernel ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_HANDLE;
    });
}

CUgraphNode add_node(CUgraph graph, CUgraphNode_st node) {
    return &graph->nodes.emplace_back(std::move(node));
}

CUgraphNodeType type_of(const CUgraphNode_st& node) {
    if (node.function != nullptr) {
        return CU_GRAPH_NODE_TYPE_KERNEL;
    }
    if (node.child != nullptr) {
        return CU_GRAPH_NODE_TYPE_GRAPH;
    }
    return node.allocation.size != 0 ? CU_GRAPH_NODE_TYPE_MEM_ALLOC : CU_GRAPH_NODE_TYPE_MEMCPY;
}

/// It gives the parameters by address, and a function for a library's kernel.
void read_node(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* params) {
    static std::vector<void*> addresses;
    RecordedLaunch& launch = node->launch;
    addresses.clear();
    for (const auto& [offset, size] : recording().ptx_kernels.at(launch.kernel)) {
        launch.params.resize(std::max(launch.params.size(), offset + size));
    }
    for (const auto& param : recording().ptx_kernels.at(launch.kernel)) {
        addresses.push_back(&launch.params[param.first]);
    }
    CUfunction function = node->function;
    *params = {function->is_library_kernel ? &function->module->functions.front() : function,
               launch.grid[0],
               launch.grid[1],
               launch.grid[2],
               launch.block[0],
               launch.block[1],
               launch.block[2],
               launch.shared_bytes,
               addresses.data(),
               nullptr,
               nullptr,
               nullptr};
}

Entries loading_entries() {
    return {
        anywhere("cuCtxSetCurrent", [](CUcontext context) { context_stack() = {context}; }),
        in_context("cuModuleLoad",
                   [](CUmodule* module, const char*) { *module = load_module(""); }),
        in_context("cuModuleLoadData",
                   [](CUmodule* module, const void* code) { *module = load_module(code); }),
        in_context("cuModuleEnumerateFunctions",
                   [](CUfunction* functions, unsigned, CUmodule module) {
                       *functions =
                           add_function(module, recording().ptx_kernels.begin()->first, false);
                   }),
        anywhere("cuLibraryLoadData",
                 [](CUmodule* library, const void* code, CUjit_option*, void**, unsigned,
                    CUlibraryOption*, void**, unsigned) { *library = load_module(code); }),
        anywhere("cuLibraryGetModule",
                 [](CUmodule* module, CUmodule) { *module = create<CUmod_st>(); }),
        // Each kernel has a module of its own, whose first function is that of the kernel.
        anywhere("cuLibraryGetKernel",
                 [](CUfunction* kernel, CUmodule, const char* name) {
                     auto* module = create<CUmod_st>();
                     add_function(module, name, false);
                     *kernel = add_function(module, name, true);
                 }),
        in_context("cuKernelGetFunction",
                   [](CUfunction* function, CUfunction kernel) {
                       *function = &kernel->module->functions.front();
                   }),
        name_entry<false>("cuFuncGetName"),
        name_entry<true>("cuKernelGetName"),
        anywhere("cuKernelGetParamInfo",
                 [](CUfunction kernel, std::size_t i, std::size_t* offset, std::size_t* size) {
                     return param_info(kernel, i, offset, size);
                 }),
        in_context("cuMemAllocAsync",
                   [](CUdeviceptr* address, std::size_t, CUstream) {
                       *address = ordered_address;
                       recording().regions.push_back(
                           {ordered_address, 1U << 20U, CU_MEMORYTYPE_DEVICE});
                   }),
    };
}

Entries launch_entries() {
    using Count = unsigned;
    return {
        {"cuLaunchKernel", reinterpret_cast<void*>(cuLaunchKernel)},
        anywhere("cuLaunchKernel_v99", [] {}),
        anywhere("cuLaunchKernel_ptsz",
                 [](CUfunction function, Count grid_x, Count grid_y, Count grid_z, Count x, Count y,
                    Count z, Count shared, CUstream stream, void** addresses, void** extra) {
                     return launch_kernel(
                         {grid_x, grid_y, grid_z, x, y, z, shared, stream, nullptr, 0}, function,
                         addresses, extra);
                 }),
        anywhere("cuLaunchCooperativeKernel",
                 [](CUfunction function, Count grid_x, Count grid_y, Count grid_z, Count x, Count y,
                    Count z, Count shared, CUstream stream, void** addresses) {
                     return launch_kernel(
                         {grid_x, grid_y, grid_z, x, y, z, shared, stream, nullptr, 0}, function,
                         addresses, nullptr);
                 }),
        anywhere("cuFuncSetBlockShape", [](CUfunction, int, int, int) {}),
        anywhere("cuFuncSetSharedSize", [](CUfunction, unsigned) {}),
        anywhere("cuParamSetSize", [](CUfunction, unsigned) {}),
        anywhere("cuParamSetv", [](CUfunction, int, void*, unsigned) {}),
        anywhere("cuLaunchGrid", [](CUfunction, int, int) {}),
    };
}

Entries graph_entries() {
    return {
        anywhere("cuGraphCreate", [](CUgraph* graph, unsigned) { *graph = create<CUgraph_st>(); }),
        anywhere("cuGraphAddKernelNode",
                 [](CUgraphNode* node, CUgraph graph, const CUgraphNode*, std::size_t,
                    const CUDA_KERNEL_NODE_PARAMS* given) {
                     const CUlaunchConfig config{given->gridDimX,
                                                 given->gridDimY,
                                                 given->gridDimZ,
                                                 given->blockDimX,
                                                 given->blockDimY,
                                                 given->blockDimZ,
                                                 given->sharedMemBytes,
                                                 nullptr,
                                                 nullptr,
                                                 0};
                     CUfunction function = given->func != nullptr
                                               ? given->func
                                               : reinterpret_cast<CUfunction>(given->kern);
                     if (function->is_library_kernel != (given->func == nullptr)) {
                         return CUDA_ERROR_INVALID_HANDLE;
                     }
                     *node =
                         add_node(graph, {.launch = launch_from(config, function->name,
                                                                given->kernelParams, given->extra),
                                          .function = function});
                     return CUDA_SUCCESS;
                 }),
        anywhere(
            "cuGraphAddChildGraphNode",
            [](CUgraphNode* node, CUgraph graph, const CUgraphNode*, std::size_t, CUgraph child) {
                auto* copy = create<CUgraph_st>();
                copy->nodes = child->nodes;
                *node = add_node(graph, {.copy = [] {}, .child = copy});
            }),
        anywhere("cuGraphAddMemAllocNode",
                 [](CUgraphNode* node, CUgraph graph, const CUgraphNode*, std::size_t,
                    CUDA_MEM_ALLOC_NODE_PARAMS* params) {
                     params->dptr = 2 * ordered_address;
                     *node = add_node(
                         graph, {.copy = [] {}, .allocation = {params->dptr, params->bytesize}});
                 }),
        anywhere("cuGraphGetNodes",
                 [](CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
                     *count = graph->nodes.size();
                     if (nodes != nullptr) {
                         std::ranges::transform(graph->nodes, nodes,
                                                [](auto& one) { return &one; });
                     }
                 }),
        anywhere("cuGraphNodeGetType",
                 [](CUgraphNode node, CUgraphNodeType* type) { *type = type_of(*node); }),
        anywhere(
            "cuGraphKernelNodeGetParams",
            [](CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* params) { read_node(node, params); }),
        anywhere("cuGraphKernelNodeGetAttribute",
                 [](CUgraphNode, CUkernelNodeAttrID, CUkernelNodeAttrValue*) {}),
        anywhere("cuGraphChildGraphNodeGetGraph",
                 [](CUgraphNode node, CUgraph* child) { *child = node->child; }),
        anywhere("cuGraphMemAllocNodeGetParams",
                 [](CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* params) {
                     params->dptr = node->allocation.start;
                     params->bytesize = node->allocation.size;
                 }),
        anywhere("cuGraphExecUpdate", [](CUgraphExec replay, CUgraph graph,
                                         CUgraphExecUpdateResultInfo*) { replay->graph = graph; }),
    };
}

}  // namespace

Entries foreign_entries() {
    Entries all{{"cuGetProcAddress", reinterpret_cast<void*>(cuGetProcAddress)}};
    all.merge(loading_entries());
    all.merge(launch_entries());
    all.merge(graph_entries());
    return all;
}

}  // namespace gantry::test
