#pragma once

#include "ptx/os/shared_library.hpp"
#include "ptx/text/log.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>

#include <exception>
#include <filesystem>
#include <string>
#include <string_view>

namespace gantry::detail {

/// "cuX failed for <subject>: CUDA_ERROR_Y (its meaning)". The subject may be empty.
std::string failure_text(std::string_view call, std::string_view subject, CUresult result);

/// It is defined with the contexts, whose loss it explains.
[[noreturn]] void fail_call(std::string_view call, std::string_view subject, CUresult result);

/// Where the driver's functions come from.
struct DriverLibrary {
    std::filesystem::path file;  ///< for messages
    PFN_cuGetProcAddress_v12000 get_proc_address;
    PFN_cuDriverGetVersion_v2020 get_version;

    /// The newest CUDA that it runs.
    [[nodiscard]] CudaVersion version() const noexcept;

    /// The function as CUDA 12.4 defines it, whichever later driver is installed.
    template <class Function>
    [[nodiscard]] Function function(const char* name) const {
        return reinterpret_cast<Function>(address_of(name));
    }

private:
    [[nodiscard]] void* address_of(const char* name) const;
};

template <class Function>
class Call;

/// One driver function, whose result cannot be dropped by accident.
template <class... Params>
class Call<CUresult (*)(Params...)> {
public:
    Call(const DriverLibrary& library, const char* name)
        : function_{library.function<CUresult (*)(Params...)>(name)}, name_{name} {}

    void operator()(Params... params) const { about({}, params...); }

    /// The error names `subject`, such as "kernel vadd".
    void about(std::string_view subject, Params... params) const {
        check(function_(params...), subject);
    }

    /// For a caller to whom some failure is an answer. It passes the others to `check`.
    [[nodiscard]] CUresult attempt(Params... params) const { return function_(params...); }

    void check(CUresult result, std::string_view subject = {}) const {
        if (result != CUDA_SUCCESS) [[unlikely]] {
            fail_call(name_, subject, result);
        }
    }

private:
    CUresult (*function_)(Params...);
    const char* name_;
};

/// Every driver function that Gantry calls.
struct Driver {
    DriverLibrary library;

    Call<PFN_cuInit_v2000> init{library, "cuInit"};
    Call<PFN_cuGetErrorName_v6000> error_name{library, "cuGetErrorName"};
    Call<PFN_cuGetErrorString_v6000> error_string{library, "cuGetErrorString"};

    Call<PFN_cuDeviceGetCount_v2000> device_count{library, "cuDeviceGetCount"};
    Call<PFN_cuDeviceGet_v2000> device_get{library, "cuDeviceGet"};
    Call<PFN_cuDeviceGetName_v2000> device_name{library, "cuDeviceGetName"};
    Call<PFN_cuDeviceGetAttribute_v2000> device_attribute{library, "cuDeviceGetAttribute"};
    Call<PFN_cuDeviceTotalMem_v3020> device_memory{library, "cuDeviceTotalMem"};
    Call<PFN_cuDeviceCanAccessPeer_v4000> device_can_access{library, "cuDeviceCanAccessPeer"};
    Call<PFN_cuDeviceGetMemPool_v11020> device_pool{library, "cuDeviceGetMemPool"};

    Call<PFN_cuDevicePrimaryCtxRetain_v7000> context_retain{library, "cuDevicePrimaryCtxRetain"};
    Call<PFN_cuDevicePrimaryCtxRelease_v11000> context_release{library,
                                                               "cuDevicePrimaryCtxRelease"};
    Call<PFN_cuDevicePrimaryCtxGetState_v7000> primary_state{library, "cuDevicePrimaryCtxGetState"};
    Call<PFN_cuCtxGetId_v12000> context_id{library, "cuCtxGetId"};
    Call<PFN_cuCtxGetDevice_v2000> context_device{library, "cuCtxGetDevice"};
    Call<PFN_cuCtxEnablePeerAccess_v4000> context_enable_peer{library, "cuCtxEnablePeerAccess"};
    Call<PFN_cuCtxGetCurrent_v4000> context_current{library, "cuCtxGetCurrent"};
    Call<PFN_cuCtxPushCurrent_v4000> context_push{library, "cuCtxPushCurrent"};
    Call<PFN_cuCtxPopCurrent_v4000> context_pop{library, "cuCtxPopCurrent"};
    Call<PFN_cuCtxSynchronize_v2000> context_synchronize{library, "cuCtxSynchronize"};

    Call<PFN_cuModuleLoadDataEx_v2010> module_load{library, "cuModuleLoadDataEx"};
    Call<PFN_cuModuleUnload_v2000> module_unload{library, "cuModuleUnload"};
    Call<PFN_cuModuleGetFunction_v2000> module_function{library, "cuModuleGetFunction"};
    Call<PFN_cuModuleGetGlobal_v3020> module_variable{library, "cuModuleGetGlobal"};

    Call<PFN_cuFuncGetParamInfo_v12040> function_param{library, "cuFuncGetParamInfo"};
    Call<PFN_cuFuncGetAttribute_v2020> function_attribute{library, "cuFuncGetAttribute"};
    Call<PFN_cuFuncSetAttribute_v9000> function_set{library, "cuFuncSetAttribute"};
    Call<PFN_cuOccupancyMaxPotentialBlockSize_v6050> best_block_size{
        library, "cuOccupancyMaxPotentialBlockSize"};
    Call<PFN_cuOccupancyMaxActiveBlocksPerMultiprocessor_v6050> active_blocks{
        library, "cuOccupancyMaxActiveBlocksPerMultiprocessor"};
    Call<PFN_cuOccupancyMaxActiveClusters_v11070> active_clusters{library,
                                                                  "cuOccupancyMaxActiveClusters"};
    Call<PFN_cuOccupancyMaxPotentialClusterSize_v11070> largest_cluster{
        library, "cuOccupancyMaxPotentialClusterSize"};
    Call<PFN_cuLaunchKernelEx_v11060> launch{library, "cuLaunchKernelEx"};
    Call<PFN_cuTensorMapEncodeTiled_v12000> encode_tensor_map{library, "cuTensorMapEncodeTiled"};

    Call<PFN_cuMemAlloc_v3020> memory_allocate{library, "cuMemAlloc"};
    Call<PFN_cuMemFree_v3020> memory_free{library, "cuMemFree"};
    Call<PFN_cuMemAllocFromPoolAsync_v11020> pool_allocate{library, "cuMemAllocFromPoolAsync"};
    Call<PFN_cuMemFreeAsync_v11020> memory_free_async{library, "cuMemFreeAsync"};
    Call<PFN_cuMemHostAlloc_v2020> pinned_allocate{library, "cuMemHostAlloc"};
    Call<PFN_cuMemFreeHost_v2000> pinned_free{library, "cuMemFreeHost"};
    Call<PFN_cuMemPoolCreate_v11020> pool_create{library, "cuMemPoolCreate"};
    Call<PFN_cuMemPoolDestroy_v11020> pool_destroy{library, "cuMemPoolDestroy"};
    Call<PFN_cuMemPoolSetAccess_v11020> pool_set_access{library, "cuMemPoolSetAccess"};
    Call<PFN_cuMemGetInfo_v3020> memory_info{library, "cuMemGetInfo"};
    Call<PFN_cuPointerGetAttributes_v7000> pointer_attributes{library, "cuPointerGetAttributes"};
    Call<PFN_cuMemcpyHtoD_v3020> copy_to_device{library, "cuMemcpyHtoD"};
    Call<PFN_cuMemcpyDtoH_v3020> copy_to_host{library, "cuMemcpyDtoH"};
    Call<PFN_cuMemcpyHtoDAsync_v3020> copy_to_device_async{library, "cuMemcpyHtoDAsync"};
    Call<PFN_cuMemcpyDtoHAsync_v3020> copy_to_host_async{library, "cuMemcpyDtoHAsync"};
    Call<PFN_cuMemcpyAsync_v4000> copy_async{library, "cuMemcpyAsync"};
    Call<PFN_cuMemcpy3DAsync_v3020> copy_box{library, "cuMemcpy3DAsync"};
    Call<PFN_cuMemsetD8Async_v3020> fill_8{library, "cuMemsetD8Async"};
    Call<PFN_cuMemsetD16Async_v3020> fill_16{library, "cuMemsetD16Async"};
    Call<PFN_cuMemsetD32Async_v3020> fill_32{library, "cuMemsetD32Async"};

    Call<PFN_cuArray3DCreate_v3020> array_create{library, "cuArray3DCreate"};
    Call<PFN_cuArrayDestroy_v2000> array_destroy{library, "cuArrayDestroy"};
    Call<PFN_cuArray3DGetDescriptor_v3020> array_form{library, "cuArray3DGetDescriptor"};
    Call<PFN_cuMipmappedArrayGetLevel_v5000> mipmap_level{library, "cuMipmappedArrayGetLevel"};
    Call<PFN_cuTexObjectCreate_v5000> texture_create{library, "cuTexObjectCreate"};
    Call<PFN_cuTexObjectDestroy_v5000> texture_destroy{library, "cuTexObjectDestroy"};
    Call<PFN_cuTexObjectGetResourceDesc_v5000> texture_resource{library,
                                                                "cuTexObjectGetResourceDesc"};
    Call<PFN_cuTexObjectGetTextureDesc_v5000> texture_sampling{library,
                                                               "cuTexObjectGetTextureDesc"};
    Call<PFN_cuTexObjectGetResourceViewDesc_v5000> texture_view{library,
                                                                "cuTexObjectGetResourceViewDesc"};
    Call<PFN_cuSurfObjectCreate_v5000> surface_create{library, "cuSurfObjectCreate"};
    Call<PFN_cuSurfObjectDestroy_v5000> surface_destroy{library, "cuSurfObjectDestroy"};
    Call<PFN_cuSurfObjectGetResourceDesc_v5000> surface_resource{library,
                                                                 "cuSurfObjectGetResourceDesc"};

    Call<PFN_cuStreamCreateWithPriority_v5050> stream_create{library, "cuStreamCreateWithPriority"};
    Call<PFN_cuStreamDestroy_v4000> stream_destroy{library, "cuStreamDestroy"};
    Call<PFN_cuStreamGetCtx_v9020> stream_context{library, "cuStreamGetCtx"};
    Call<PFN_cuStreamGetPriority_v5050> stream_priority{library, "cuStreamGetPriority"};
    Call<PFN_cuStreamGetId_v12000> stream_id{library, "cuStreamGetId"};
    Call<PFN_cuStreamSynchronize_v2000> stream_synchronize{library, "cuStreamSynchronize"};
    Call<PFN_cuStreamQuery_v2000> stream_query{library, "cuStreamQuery"};
    Call<PFN_cuStreamIsCapturing_v10000> stream_capturing{library, "cuStreamIsCapturing"};
    Call<PFN_cuStreamWaitEvent_v3020> stream_wait{library, "cuStreamWaitEvent"};

    Call<PFN_cuEventCreate_v2000> event_create{library, "cuEventCreate"};
    Call<PFN_cuEventDestroy_v4000> event_destroy{library, "cuEventDestroy"};
    Call<PFN_cuEventRecord_v2000> event_record{library, "cuEventRecord"};
    Call<PFN_cuEventSynchronize_v2000> event_synchronize{library, "cuEventSynchronize"};
    Call<PFN_cuEventQuery_v2000> event_query{library, "cuEventQuery"};
    Call<PFN_cuEventElapsedTime_v2000> event_elapsed{library, "cuEventElapsedTime"};

    Call<PFN_cuThreadExchangeStreamCaptureMode_v10010> exchange_capture_mode{
        library, "cuThreadExchangeStreamCaptureMode"};
    Call<PFN_cuStreamBeginCapture_v10010> capture_begin{library, "cuStreamBeginCapture"};
    Call<PFN_cuStreamEndCapture_v10000> capture_end{library, "cuStreamEndCapture"};
    Call<PFN_cuStreamGetCaptureInfo_v12030> capture_info{library, "cuStreamGetCaptureInfo"};
    Call<PFN_cuUserObjectCreate_v11030> user_object_create{library, "cuUserObjectCreate"};
    Call<PFN_cuGraphRetainUserObject_v11030> graph_retain{library, "cuGraphRetainUserObject"};
    Call<PFN_cuGraphDestroy_v10000> graph_destroy{library, "cuGraphDestroy"};
    Call<PFN_cuGraphInstantiateWithFlags_v11040> graph_instantiate{library,
                                                                   "cuGraphInstantiateWithFlags"};
    Call<PFN_cuGraphExecDestroy_v10000> replay_destroy{library, "cuGraphExecDestroy"};
    Call<PFN_cuGraphExecKernelNodeSetParams_v12000> replay_set_kernel{
        library, "cuGraphExecKernelNodeSetParams"};
    Call<PFN_cuGraphNodeSetEnabled_v11060> replay_enable{library, "cuGraphNodeSetEnabled"};
    Call<PFN_cuGraphLaunch_v10000> replay_launch{library, "cuGraphLaunch"};
};

/// Makes Gantry call `library` in place of the libcuda that it would have opened. Handles belong to
/// the driver that made them, so this throws once another is in use.
void use_driver(const DriverLibrary& library);

/// The driver that was handed in, or else libcuda. It throws if that is missing or too old.
const Driver& open_driver();

/// The table of the driver in use, which is opened at first use. `device_count` starts it.
inline const Driver& driver() {
    static const Driver& table = open_driver();
    return table;
}

/// A destructor cannot throw, so a driver call that fails in one goes to the log.
template <class Work>
void clean_up(const Work& work) noexcept {
    try {
        work();
    } catch (const std::exception& error) {
        log_warning("while cleaning up: {}", error.what());
    }
}

/// Makes a context current on this thread.
class ContextSwitch {
public:
    explicit ContextSwitch(CUcontext context) {
        CUcontext current{};
        driver().context_current(&current);
        if (current != context) {
            driver().context_push(context);
            pushed_ = true;
        }
    }
    ContextSwitch(const ContextSwitch&) = delete;
    ContextSwitch(ContextSwitch&&) = delete;
    ContextSwitch& operator=(const ContextSwitch&) = delete;
    ContextSwitch& operator=(ContextSwitch&&) = delete;
    ~ContextSwitch() {
        if (pushed_) {
            clean_up([] {
                CUcontext popped{};
                driver().context_pop(&popped);
            });
        }
    }

private:
    bool pushed_{false};
};

/// Whether the work behind a stream or an event has finished.
template <class Handle>
bool has_finished(const Call<CUresult (*)(Handle)>& query, Handle handle) {
    const CUresult result = query.attempt(handle);
    if (result == CUDA_ERROR_NOT_READY) {
        return false;
    }
    query.check(result);
    return true;
}

/// The default streams are those of whichever context is current.
inline bool names_its_context(CUstream stream) noexcept {
    // NOLINTNEXTLINE(*-cstyle-cast): the driver's macros
    return stream != nullptr && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD;
}

inline CUdeviceptr device_address(const std::byte* pointer) noexcept {
    return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace gantry::detail
