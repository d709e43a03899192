#include "tests/tools/check/program/gpu.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

namespace foreign {
namespace {

const char* driver_file() {
    const char* chosen = secure_getenv("GANTRY_LIBCUDA");
    return chosen == nullptr || *chosen == '\0' ? "libcuda.so.1" : chosen;
}

/// The driver's two forms of them. It points into itself.
struct Given {  // NOLINT(*-special-member-functions)
    Given(Arguments& arguments, bool is_block)
        : size{arguments.block.size()},
          options{std::bit_cast<void*>(1UL), arguments.block.data(), std::bit_cast<void*>(2UL),
                  &size, nullptr} {
        for (std::size_t i = 0; i < arguments.layout.size() && !is_block; i += 2) {
            list.push_back(&arguments.block[arguments.layout[i]]);
        }
    }
    Given(const Given&) = delete;

    void** addresses() { return list.empty() ? nullptr : list.data(); }
    void** extra() { return list.empty() ? options.data() : nullptr; }

    std::size_t size;
    std::array<void*, 5> options;
    std::vector<void*> list;
};

}  // namespace

Gpu::Gpu(std::string file, std::set<std::string> ways)
    : driver_{dlopen(driver_file(), RTLD_NOW)}, file_{std::move(file)}, ways_{std::move(ways)} {
    check("dlopen", driver_ == nullptr ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS);
    call<decltype(cuInit)>("cuInit", 0U);
    use_device(0);
    load();
}

void Gpu::check(const char* name, CUresult result) {
    if (result != CUDA_SUCCESS) {
        std::cerr << name << " failed with " << result << '\n';
        std::_Exit(9);
    }
}

/// As the CUDA runtime does, it asks `cuGetProcAddress` for itself first.
void* Gpu::address_of(const char* name) const {
    void* address = dlsym(driver_, "cuGetProcAddress_v2");
    const int version = uses("later") ? 99'000 : 12'040;
    const cuuint64_t flags = uses("per-thread") ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0;
    for (const char* wanted : {"cuGetProcAddress", name}) {
        reinterpret_cast<decltype(&cuGetProcAddress)>(address)(wanted, &address, version, flags,
                                                               nullptr);
        check(wanted, address == nullptr ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS);
    }
    return address;
}

decltype(&cuLaunchKernel) Gpu::launcher() const {
    void* address = uses("dlsym") ? dlsym(driver_, "cuLaunchKernel") : address_of("cuLaunchKernel");
    if (uses("linked") || uses("linked-globally")) {
        void* plugin =
            dlopen(FOREIGN_PLUGIN, RTLD_NOW | (uses("linked") ? RTLD_LOCAL : RTLD_GLOBAL));
        address = *static_cast<void**>(dlsym(plugin, "linked_launch"));
    }
    return reinterpret_cast<decltype(&cuLaunchKernel)>(address);
}

void Gpu::use_device(int ordinal) const {
    CUcontext context{};
    call<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain", &context, ordinal);
    call<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent", context);
}

void Gpu::load() {
    std::ostringstream content;
    content << std::ifstream{file_}.rdbuf();
    std::string code = content.str();
    if (uses("file")) {
        call<decltype(cuModuleLoad)>("cuModuleLoad", &module_, file_.c_str());
    } else if (uses("library") || uses("kernel-function") || uses("library-module")) {
        // As cuBLAS does, it gives the option no value.
        CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
        const char* start = uses("preserved") ? (preserved_ = code).c_str() : code.c_str();
        call<decltype(cuLibraryLoadData)>("cuLibraryLoadData", &library_, start, nullptr, nullptr,
                                          0U, &option, nullptr, uses("preserved") ? 1U : 0U);
    } else {
        call<decltype(cuModuleLoadData)>("cuModuleLoadData", &module_, code.c_str());
    }
    std::ranges::fill(code, '\0');  // which is the program's to do
    if (uses("library-module")) {
        call<decltype(cuLibraryGetModule)>("cuLibraryGetModule", &module_, library_);
    }
}

void Gpu::reload(std::string file) {
    call<decltype(cuModuleUnload)>("cuModuleUnload", module_);
    file_ = std::move(file);
    load();
}

CUdeviceptr Gpu::allocate(std::size_t bytes) const {
    CUdeviceptr address = 0;
    call<decltype(cuMemAlloc)>("cuMemAlloc", &address, bytes);
    call<decltype(cuMemsetD8Async)>("cuMemsetD8Async", address, std::uint8_t{0}, bytes, nullptr);
    return address;
}

CUdeviceptr Gpu::variable(const char* name) const {
    CUdeviceptr address = 0;
    call<decltype(cuModuleGetGlobal)>("cuModuleGetGlobal", &address, nullptr, module_, name);
    return address;
}

CUfunction Gpu::function(const char* symbol, const Arguments& arguments) {
    using SetLayout = void(const char*, const std::size_t*, std::size_t);
    if (auto* set = reinterpret_cast<SetLayout*>(dlsym(driver_, "recorded_set_layout"))) {
        set(symbol, arguments.layout.data(), arguments.layout.size());
    }
    CUfunction function{};
    if (uses("enumerated")) {
        call<decltype(cuModuleEnumerateFunctions)>("cuModuleEnumerateFunctions", &function, 1U,
                                                   module_);
        return function;
    }
    if (module_ != nullptr) {
        call<decltype(cuModuleGetFunction)>("cuModuleGetFunction", &function, module_, symbol);
        return function;
    }
    CUkernel kernel{};
    call<decltype(cuLibraryGetKernel)>("cuLibraryGetKernel", &kernel, library_, symbol);
    if (!uses("kernel-function")) {
        return reinterpret_cast<CUfunction>(kernel);
    }
    call<decltype(cuKernelGetFunction)>("cuKernelGetFunction", &function, kernel);
    return function;
}

CUgraph Gpu::new_graph() const {
    CUgraph graph{};
    call<decltype(cuGraphCreate)>("cuGraphCreate", &graph, 0U);
    return graph;
}

CUgraphNode Gpu::set_node(CUgraph graph, const char* symbol, Shape shape, Arguments arguments,
                          CUgraphExec replay, CUgraphNode node) {
    Given given{arguments, uses("extra")};
    CUfunction handle = function(symbol, arguments);
    const bool is_kernel = uses("library");  // which a node has in a field of its own
    const CUDA_KERNEL_NODE_PARAMS params{is_kernel ? nullptr : handle,
                                         shape.blocks,
                                         1,
                                         1,
                                         shape.threads,
                                         1,
                                         1,
                                         shape.shared_bytes,
                                         given.addresses(),
                                         given.extra(),
                                         is_kernel ? reinterpret_cast<CUkernel>(handle) : nullptr,
                                         nullptr};
    if (replay != nullptr) {
        call<decltype(cuGraphExecKernelNodeSetParams)>("cuGraphExecKernelNodeSetParams", replay,
                                                       node, &params);
    } else {
        CUgraphNode before = node;
        call<decltype(cuGraphAddKernelNode)>("cuGraphAddKernelNode", &node, graph, &before,
                                             before == nullptr ? 0UL : 1UL, &params);
    }
    return node;
}

CUgraphExec Gpu::instantiate(CUgraph graph) const {
    CUgraphExec replay{};
    call<decltype(cuGraphInstantiateWithFlags)>("cuGraphInstantiateWithFlags", &replay, graph,
                                                0ULL);
    return replay;
}

void Gpu::launch(CUgraphExec replay) const {
    attempt<decltype(cuGraphLaunch)>("cuGraphLaunch", replay, nullptr);
}

void Gpu::launch(const char* symbol, Shape shape, Arguments arguments) {
    CUgraph graph{};
    if (uses("node") || uses("child")) {
        set_node(graph = new_graph(), symbol, shape, arguments);
        if (CUgraphNode holder{}; uses("child")) {
            CUgraph child = std::exchange(graph, new_graph());
            call<decltype(cuGraphAddChildGraphNode)>("cuGraphAddChildGraphNode", &holder, graph,
                                                     nullptr, 0UL, child);
        }
        launch(instantiate(graph));
        return;
    }
    const auto [blocks, threads, shared_bytes] = shape;
    CUfunction kernel = function(symbol, arguments);
    Given given{arguments, uses("extra")};
    CUstream stream{};
    if (uses("captured")) {
        call<decltype(cuStreamCreateWithPriority)>("cuStreamCreateWithPriority", &stream, 0U, 0);
        call<decltype(cuStreamBeginCapture)>("cuStreamBeginCapture", stream,
                                             CU_STREAM_CAPTURE_MODE_GLOBAL);
    }
    if (uses("ex")) {
        const CUlaunchConfig config{blocks, 1, 1, threads, 1, 1, shared_bytes, stream, nullptr, 0};
        attempt<decltype(cuLaunchKernelEx)>("cuLaunchKernelEx", &config, kernel, given.addresses(),
                                            given.extra());
    } else if (uses("cooperative")) {
        attempt<decltype(cuLaunchCooperativeKernel)>("cuLaunchCooperativeKernel", kernel, blocks,
                                                     1U, 1U, threads, 1U, 1U, shared_bytes, stream,
                                                     given.addresses());
    } else if (uses("grid")) {
        const auto size = static_cast<unsigned>(given.size);
        call<CUresult(CUfunction, unsigned, int, int)>("cuFuncSetBlockShape", kernel, threads, 1,
                                                       1);
        call<CUresult(CUfunction, unsigned)>("cuFuncSetSharedSize", kernel, shared_bytes);
        call<CUresult(CUfunction, int, std::byte*, unsigned)>("cuParamSetv", kernel, 0,
                                                              arguments.block.data(), size);
        call<CUresult(CUfunction, unsigned)>("cuParamSetSize", kernel, size);
        attempt<CUresult(CUfunction, unsigned, int)>("cuLaunchGrid", kernel, blocks, 1);
    } else {
        launcher()(kernel, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, given.addresses(),
                   given.extra());
    }
    if (uses("captured")) {
        call<decltype(cuStreamEndCapture)>("cuStreamEndCapture", stream, &graph);
        CUgraphExec replay = instantiate(graph);
        call<decltype(cuGraphDestroy)>("cuGraphDestroy", graph);
        launch(replay);
    }
}

}  // namespace foreign
