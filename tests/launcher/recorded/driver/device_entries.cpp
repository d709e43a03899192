#include "tests/launcher/recorded/driver/hardware.hpp"

#include <algorithm>
#include <bit>

namespace gantry::test {
namespace {

CUctx_st& primary_of(CUdevice device) {
    return hardware().primary.at(static_cast<std::size_t>(device));
}

int device_attribute(CUdevice_attribute which, CUdevice device) {
    const int major = recording().capability_major.at(static_cast<std::size_t>(device));
    const std::map<CUdevice_attribute, int> values{
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 2'147'483'647},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65'535},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65'535},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
        {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, recording().reaches_pageable_memory ? 1 : 0},
        {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, major >= 9 ? 1 : 0},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 100'000},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 10},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 20},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1'000'000},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 400},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
        {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 16},
        {CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 32},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH, 4096},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH, 4096},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, 4096},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH, 4096},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH, 4096},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT, 4096},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH, 256},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT, 256},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH, 256},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024}};
    return values.at(which);
}

}  // namespace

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
        anywhere("cuDeviceGetAttribute",
                 [](int* value, CUdevice_attribute which, CUdevice device) {
                     *value = device_attribute(which, device);
                 }),
        anywhere("cuDeviceTotalMem", [](std::size_t* bytes, CUdevice) { *bytes = memory_bytes; }),
        anywhere("cuDeviceCanAccessPeer",
                 [](int* can, CUdevice, CUdevice) { *can = recording().has_peer_access ? 1 : 0; }),
        anywhere("cuDeviceGetMemPool", [](CUmemoryPool* pool, CUdevice) { *pool = nullptr; }),
        anywhere("cuDevicePrimaryCtxRetain",
                 [](CUcontext* context, CUdevice device) {
                     ++recording().live_handles;
                     *context = &primary_of(device);
                     ++(*context)->retains;
                 }),
        anywhere("cuDevicePrimaryCtxRelease",
                 [](CUdevice device) {
                     --recording().live_handles;
                     if (--primary_of(device).retains == 0) {
                         primary_of(device).peers.clear();
                     }
                 }),
        anywhere("cuDevicePrimaryCtxGetState",
                 [](CUdevice device, unsigned*, int* is_active) {
                     *is_active = primary_of(device).retains;
                 }),
        anywhere("cuCtxGetId",
                 [](CUcontext context, unsigned long long* id) {
                     context = context != nullptr ? context : current_context();
                     if (context == nullptr) {
                         return CUDA_ERROR_INVALID_CONTEXT;
                     }
                     *id = context->id;
                     return *id == 0 ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_SUCCESS;
                 }),
        anywhere("cuCtxGetCurrent", [](CUcontext* context) { *context = current_context(); }),
        anywhere("cuCtxPushCurrent", [](CUcontext context) { context_stack().push_back(context); }),
        in_context("cuCtxPopCurrent", [](CUcontext*) { context_stack().pop_back(); },
                   {.context = true}),
        in_context("cuCtxGetDevice",
                   [](CUdevice* device) { *device = current_context()->ordinal; }),
        in_context("cuCtxEnablePeerAccess",
                   [](CUcontext peer, unsigned) {
                       const bool is_new = current_context()->peers.insert(peer->ordinal).second;
                       return is_new ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
                   }),
        in_context("cuCtxSynchronize",
                   [] {
                       recording().misuses += recording().is_capturing ? 1 : 0;
                       finish_all_streams();
                   }),
    };
}

}  // namespace gantry::test
