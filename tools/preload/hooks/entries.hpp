#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

// NOLINTBEGIN(readability-identifier-naming): the toolkit has these only for its own use
using PFN_cuGraphInstantiate_v10000 = CUresult (*)(CUgraphExec*, CUgraph, CUgraphNode*, char*,
                                                   std::size_t);
using PFN_cuGraphInstantiate_v11000 = PFN_cuGraphInstantiate_v10000;
using PFN_cuStreamBeginCapture_v10000 = CUresult (*)(CUstream);
// NOLINTEND(readability-identifier-naming)

/// The driver's entries that are hooked. Each row has the exported symbol, the name and version by
/// which `cuGetProcAddress` knows it, and its handler. The latest version of a name comes first.
// NOLINTBEGIN(*-macro-usage): an export must be a function of that very name
// clang-format off
#define GANTRY_HOOKED_ENTRIES(ROW) \
    ROW(cuGetProcAddress_v2, cuGetProcAddress, 12000, LookUp) \
    ROW(cuGetProcAddress, cuGetProcAddress, 11030, LookUp) \
    \
    ROW(cuModuleLoad, cuModuleLoad, 2000, LoadFile) \
    ROW(cuModuleLoadData, cuModuleLoadData, 2000, LoadBytes) \
    ROW(cuModuleLoadDataEx, cuModuleLoadDataEx, 2010, LoadBytes) \
    ROW(cuModuleLoadFatBinary, cuModuleLoadFatBinary, 2000, LoadBytes) \
    ROW(cuModuleUnload, cuModuleUnload, 2000, Unload) \
    ROW(cuModuleGetFunction, cuModuleGetFunction, 2000, Find) \
    ROW(cuModuleEnumerateFunctions, cuModuleEnumerateFunctions, 12040, Enumerate) \
    ROW(cuLibraryLoadData, cuLibraryLoadData, 12000, LoadBytes) \
    ROW(cuLibraryLoadFromFile, cuLibraryLoadFromFile, 12000, LoadFile) \
    ROW(cuLibraryUnload, cuLibraryUnload, 12000, Unload) \
    ROW(cuLibraryGetModule, cuLibraryGetModule, 12000, Find) \
    ROW(cuLibraryGetKernel, cuLibraryGetKernel, 12000, Find) \
    ROW(cuLibraryEnumerateKernels, cuLibraryEnumerateKernels, 12040, Enumerate) \
    ROW(cuKernelGetFunction, cuKernelGetFunction, 12000, Find) \
    \
    ROW(cuMemAlloc_v2, cuMemAlloc, 3020, Allocate) \
    ROW(cuMemAllocAsync, cuMemAllocAsync, 11020, AllocateInOrder<Null::legacy>) \
    ROW(cuMemAllocAsync_ptsz, cuMemAllocAsync, 11020, AllocateInOrder<Null::per_thread>) \
    ROW(cuMemAllocFromPoolAsync, cuMemAllocFromPoolAsync, 11020, AllocateInOrder<Null::legacy>) \
    ROW(cuMemAllocFromPoolAsync_ptsz, cuMemAllocFromPoolAsync, 11020, AllocateInOrder<Null::per_thread>) \
    ROW(cuMemFree_v2, cuMemFree, 3020, Free) \
    ROW(cuMemFreeAsync, cuMemFreeAsync, 11020, Free) \
    ROW(cuMemFreeAsync_ptsz, cuMemFreeAsync, 11020, Free) \
    \
    ROW(cuLaunchKernel, cuLaunchKernel, 4000, Launch<Null::legacy>) \
    ROW(cuLaunchKernel_ptsz, cuLaunchKernel, 4000, Launch<Null::per_thread>) \
    ROW(cuLaunchKernelEx, cuLaunchKernelEx, 11060, Launch<Null::legacy>) \
    ROW(cuLaunchKernelEx_ptsz, cuLaunchKernelEx, 11060, Launch<Null::per_thread>) \
    ROW(cuLaunchCooperativeKernel, cuLaunchCooperativeKernel, 9000, Launch<Null::legacy>) \
    ROW(cuLaunchCooperativeKernel_ptsz, cuLaunchCooperativeKernel, 9000, Launch<Null::per_thread>) \
    ROW(cuLaunchCooperativeKernelMultiDevice, cuLaunchCooperativeKernelMultiDevice, 9000, LaunchOnDevices) \
    ROW(cuLaunch, cuLaunch, 2000, LaunchStaged) \
    ROW(cuLaunchGrid, cuLaunchGrid, 2000, LaunchStaged) \
    ROW(cuLaunchGridAsync, cuLaunchGridAsync, 2000, LaunchStaged) \
    ROW(cuFuncSetBlockShape, cuFuncSetBlockShape, 2000, StageNumbers<StagedPart::Kind::block>) \
    ROW(cuFuncSetSharedSize, cuFuncSetSharedSize, 2000, StageNumbers<StagedPart::Kind::shared_bytes>) \
    ROW(cuParamSetSize, cuParamSetSize, 2000, StageNumbers<StagedPart::Kind::size>) \
    ROW(cuParamSeti, cuParamSeti, 2000, StageBytes) \
    ROW(cuParamSetf, cuParamSetf, 2000, StageBytes) \
    ROW(cuParamSetv, cuParamSetv, 2000, StageBytes) \
    \
    ROW(cuStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph, 12030, BeginCapture) \
    ROW(cuStreamBeginCaptureToGraph_ptsz, cuStreamBeginCaptureToGraph, 12030, BeginCapture) \
    ROW(cuStreamBeginCapture_v2, cuStreamBeginCapture, 10010, BeginCapture) \
    ROW(cuStreamBeginCapture_v2_ptsz, cuStreamBeginCapture, 10010, BeginCapture) \
    ROW(cuStreamBeginCapture, cuStreamBeginCapture, 10000, BeginCapture) \
    ROW(cuStreamBeginCapture_ptsz, cuStreamBeginCapture, 10000, BeginCapture) \
    ROW(cuGraphAddKernelNode_v2, cuGraphAddKernelNode, 12000, AddNode) \
    ROW(cuGraphAddKernelNode, cuGraphAddKernelNode, 10000, AddNode) \
    ROW(cuGraphAddNode_v2, cuGraphAddNode, 12030, AddNode) \
    ROW(cuGraphAddNode, cuGraphAddNode, 12020, AddNode) \
    ROW(cuGraphKernelNodeSetParams_v2, cuGraphKernelNodeSetParams, 12000, SetNode) \
    ROW(cuGraphKernelNodeSetParams, cuGraphKernelNodeSetParams, 10000, SetNode) \
    ROW(cuGraphNodeSetParams, cuGraphNodeSetParams, 12020, SetNode) \
    ROW(cuGraphDestroy, cuGraphDestroy, 10000, DestroyGraph) \
    ROW(cuGraphInstantiateWithParams, cuGraphInstantiateWithParams, 12000, Instantiate) \
    ROW(cuGraphInstantiateWithParams_ptsz, cuGraphInstantiateWithParams, 12000, Instantiate) \
    ROW(cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, 11040, Instantiate) \
    ROW(cuGraphInstantiate_v2, cuGraphInstantiate, 11000, Instantiate) \
    ROW(cuGraphInstantiate, cuGraphInstantiate, 10000, Instantiate) \
    ROW(cuGraphExecUpdate_v2, cuGraphExecUpdate, 12000, UpdateGraph) \
    ROW(cuGraphExecUpdate, cuGraphExecUpdate, 10020, UpdateGraph) \
    ROW(cuGraphExecKernelNodeSetParams_v2, cuGraphExecKernelNodeSetParams, 12000, UpdateNode) \
    ROW(cuGraphExecKernelNodeSetParams, cuGraphExecKernelNodeSetParams, 10010, UpdateNode) \
    ROW(cuGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams, 11010, UpdateNode) \
    ROW(cuGraphExecNodeSetParams, cuGraphExecNodeSetParams, 12020, UpdateNode) \
    ROW(cuGraphNodeSetEnabled, cuGraphNodeSetEnabled, 11060, EnableNode) \
    ROW(cuGraphLaunch, cuGraphLaunch, 10000, LaunchGraph) \
    ROW(cuGraphLaunch_ptsz, cuGraphLaunch, 10000, LaunchGraph) \
    ROW(cuGraphExecDestroy, cuGraphExecDestroy, 10000, DestroyGraph)
// clang-format on
// NOLINTEND(*-macro-usage)
