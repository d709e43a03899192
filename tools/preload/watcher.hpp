#pragma once

#include <cuda.h>

#include <cstddef>
#include <span>

/// `gantry check` puts two libraries into a program.
///
/// The hooks are preloaded into every process, even a shell, so they need nothing but libc. They
/// turn the driver's many entries into the few events below. At the first event they open the
/// checker, which has all of Gantry in it. By then the program has loaded its own libstdc++ and
/// OpenSSL, which those of the system would otherwise have displaced.
namespace gantry::preload {

/// Names the folder through which the processes report. The checker is in it, as a link.
inline constexpr const char* folder_variable = "GANTRY_CHECK_FOLDER";

/// In that folder, a line for each process that could not open the checker.
inline constexpr const char* failures_file = "failures";

inline constexpr const char* hooks_file = "gantry-hooks.so";
inline constexpr const char* checker_file = "gantry-checker.so";

/// A module or a library.
struct CodeHandle {
    CUmodule module{nullptr};
    CUlibrary library{nullptr};
};

struct DriverLaunch {
    CUfunction function{nullptr};  ///< or a `CUkernel`
    CUlaunchConfig config{};       ///< whose stream means the same for every entry
    void** addresses{nullptr};     ///< the driver's `kernelParams`
    void** extra{nullptr};
    bool is_cooperative{false};
    CUcontext context{nullptr};  ///< if a graph's node names one
};

/// Makes the program's own call. A `Watcher` that is given one calls it once.
class Proceed {
public:
    template <class Work>
    explicit Proceed(const Work& work) noexcept
        : work_{&work}, call_{[](const void* own) { return (*static_cast<const Work*>(own))(); }} {}

    CUresult operator()() const noexcept { return call_(work_); }

private:
    const void* work_;
    CUresult (*call_)(const void*);
};

/// One call of the `cuParamSet` family, or of the two that set the shape for `cuLaunchGrid`.
struct StagedPart {
    enum class Kind : unsigned char { bytes, size, block, shared_bytes };

    Kind kind;
    int x{0};  ///< the offset of the bytes, or a size
    int y{0};
    int z{0};
    std::span<const std::byte> bytes{};
};

/// Any thread may call it. An event without a `Proceed` comes after a call that has succeeded, but
/// one about the end of something comes before.
// NOLINTNEXTLINE(*-special-member-functions)
class Watcher {
public:
    Watcher() = default;
    Watcher(const Watcher&) = delete;
    virtual ~Watcher() = default;

    /// The driver has given out a version of this entry that the hooks do not know.
    virtual void missed_entry(const char* name) noexcept = 0;

    /// `is_kept` says that the bytes stay until it is unloaded.
    virtual void loaded_bytes(CodeHandle code, const char* start, bool is_kept) noexcept = 0;
    virtual void loaded_file(CodeHandle code, const char* path) noexcept = 0;
    virtual void unloading(CodeHandle code) noexcept = 0;
    virtual void found(CUmodule module, CUlibrary library) noexcept = 0;
    virtual void found(CUfunction function, CUmodule module) noexcept = 0;
    virtual void found(CUkernel kernel, CUlibrary library) noexcept = 0;
    virtual void found(CUfunction function, CUkernel kernel) noexcept = 0;

    virtual void allocated(CUdeviceptr start, std::size_t bytes) noexcept = 0;
    virtual void allocated_in_order(CUdeviceptr start, std::size_t bytes,
                                    CUstream stream) noexcept = 0;
    virtual CUresult free(CUdeviceptr start, Proceed proceed) noexcept = 0;

    virtual CUresult launch(const DriverLaunch& call, Proceed proceed) noexcept = 0;
    virtual void staged(CUfunction function, const StagedPart& part) noexcept = 0;

    /// Of the call, only the function, the grid and the stream are set.
    virtual CUresult launch_staged(DriverLaunch call, Proceed proceed) noexcept = 0;

    /// Comes before a stream's capture begins.
    virtual void capturing() noexcept = 0;
    virtual void node_set(CUgraphNode node, const DriverLaunch& call) noexcept = 0;
    virtual void destroying(CUgraph graph) noexcept = 0;
    virtual void instantiated(CUgraphExec replay, CUgraph graph) noexcept = 0;
    virtual void updated(CUgraphExec replay, CUgraph graph) noexcept = 0;
    virtual void updated(CUgraphExec replay, CUgraphNode node,
                         const DriverLaunch& call) noexcept = 0;
    virtual void updated(CUgraphExec replay, CUgraphNode node, CUgraph child) noexcept = 0;
    virtual void enabled(CUgraphExec replay, CUgraphNode node, bool is_enabled) noexcept = 0;
    virtual void launching(CUgraphExec replay) noexcept = 0;
    virtual void destroying(CUgraphExec replay) noexcept = 0;
};

using GiveUp = void(const char* why) noexcept;

/// The checker's one export. If the folder cannot be used, it gives up and returns null.
using MakeWatcher = Watcher*(const char* folder, GiveUp* give_up) noexcept;

inline constexpr const char* make_watcher_symbol = "gantry_make_watcher";

/// For any version of `CUDA_KERNEL_NODE_PARAMS`.
template <class Params>
DriverLaunch launch_of_node(const Params& node) noexcept {
    DriverLaunch call{node.func,
                      {node.gridDimX, node.gridDimY, node.gridDimZ, node.blockDimX, node.blockDimY,
                       node.blockDimZ, node.sharedMemBytes, nullptr, nullptr, 0},
                      node.kernelParams,
                      node.extra};
    if constexpr (requires { node.kern; }) {
        if (node.func == nullptr) {
            call.function = reinterpret_cast<CUfunction>(node.kern);
            call.context = node.ctx;
        }
    }
    return call;
}

}  // namespace gantry::preload
