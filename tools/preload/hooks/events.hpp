#pragma once

#include "tools/preload/watcher.hpp"

#include <algorithm>

/// What each kind of driver entry tells the watcher. An entry's hook calls `handle` with the
/// program's arguments, after a `Proceed` that makes the real call with them.
namespace gantry::preload {

/// The process's checker, which is opened at first use. Null if that has failed.
Watcher* watcher() noexcept;

/// Makes the call, and then tells of it if it has succeeded.
template <class Tell>
CUresult afterwards(Proceed real, const Tell& tell) noexcept {
    const CUresult result = real();
    if (Watcher* seen = result == CUDA_SUCCESS ? watcher() : nullptr) {
        tell(*seen);
    }
    return result;
}

/// Once a handle is gone, another thread may get the same one.
template <class Tell>
CUresult beforehand(Proceed real, const Tell& tell) noexcept {
    if (Watcher* seen = watcher()) {
        tell(*seen);
    }
    return real();
}

inline CUresult checked(const DriverLaunch& call, Proceed real) noexcept {
    Watcher* seen = watcher();
    return seen == nullptr ? real() : seen->launch(call, real);
}

inline CodeHandle handle_of(CUmodule module) noexcept {
    return {.module = module};
}

inline CodeHandle handle_of(CUlibrary library) noexcept {
    return {.library = library};
}

/// Which stream a null handle stands for.
enum class Null : unsigned char { legacy, per_thread };

template <Null Default>
CUstream meant_by(CUstream stream) noexcept {
    // NOLINTNEXTLINE(*-cstyle-cast): the driver's macro
    return Default == Null::per_thread && stream == nullptr ? CU_STREAM_PER_THREAD : stream;
}

struct LoadBytes {
    static CUresult handle(Proceed real, CUmodule* module, const void* code, auto... /*options*/) {
        return afterwards(real, [&](Watcher& seen) {
            seen.loaded_bytes(handle_of(*module), static_cast<const char*>(code), false);
        });
    }

    static CUresult handle(Proceed real, CUlibrary* library, const void* code,
                           CUjit_option* /*jit*/, void** /*jit_values*/, unsigned /*jit_count*/,
                           const CUlibraryOption* options, void** values, unsigned count) {
        return afterwards(real, [&](Watcher& seen) {
            bool is_kept = false;
            for (unsigned i = 0; i < count; ++i) {
                // cuBLAS gives this option with no array of values.
                is_kept |= options[i] == CU_LIBRARY_BINARY_IS_PRESERVED &&
                           (values == nullptr || values[i] != nullptr);
            }
            seen.loaded_bytes(handle_of(*library), static_cast<const char*>(code), is_kept);
        });
    }
};

struct LoadFile {
    static CUresult handle(Proceed real, auto* code, const char* path, auto... /*options*/) {
        return afterwards(real, [&](Watcher& seen) { seen.loaded_file(handle_of(*code), path); });
    }
};

struct Unload {
    static CUresult handle(Proceed real, auto code) {
        return beforehand(real, [&](Watcher& seen) { seen.unloading(handle_of(code)); });
    }
};

struct Find {
    static CUresult handle(Proceed real, auto* part, auto whole, auto... /*name*/) {
        return afterwards(real, [&](Watcher& seen) { seen.found(*part, whole); });
    }
};

struct Enumerate {
    static CUresult handle(Proceed real, auto* parts, unsigned room, auto whole) {
        // The driver leaves the rest of the array as it is, and does not say how much that is.
        const std::span all{parts, parts == nullptr ? 0 : room};
        std::ranges::fill(all, nullptr);
        return afterwards(real, [&](Watcher& seen) {
            for (auto* part : all) {
                if (part != nullptr) {
                    seen.found(part, whole);
                }
            }
        });
    }
};

struct Allocate {
    static CUresult handle(Proceed real, const CUdeviceptr* start, std::size_t bytes) {
        return afterwards(real, [&](Watcher& seen) { seen.allocated(*start, bytes); });
    }
};

template <Null Default>
struct AllocateInOrder {
    static CUresult handle(Proceed real, const CUdeviceptr* start, std::size_t bytes,
                           CUstream stream) {
        return afterwards(real, [&](Watcher& seen) {
            seen.allocated_in_order(*start, bytes, meant_by<Default>(stream));
        });
    }

    static CUresult handle(Proceed real, const CUdeviceptr* start, std::size_t bytes,
                           CUmemoryPool /*pool*/, CUstream stream) {
        return handle(real, start, bytes, stream);
    }
};

struct Free {
    static CUresult handle(Proceed real, CUdeviceptr start, auto... /*stream*/) {
        Watcher* seen = watcher();
        return seen == nullptr ? real() : seen->free(start, real);
    }
};

template <Null Default>
struct Launch {
    using Count = unsigned;

    static CUresult handle(Proceed real, CUfunction function, Count grid_x, Count grid_y,
                           Count grid_z, Count x, Count y, Count z, Count shared_bytes,
                           CUstream stream, void** addresses, auto... extra) {
        DriverLaunch call{
            function,
            {grid_x, grid_y, grid_z, x, y, z, shared_bytes, meant_by<Default>(stream), nullptr, 0},
            addresses,
            extra...};
        call.is_cooperative = sizeof...(extra) == 0;  // only that entry has no `extra`
        return checked(call, real);
    }

    static CUresult handle(Proceed real, const CUlaunchConfig* config, CUfunction function,
                           void** addresses, void** extra) {
        if (config == nullptr) {
            return real();
        }
        DriverLaunch call{function, *config, addresses, extra};
        call.config.hStream = meant_by<Default>(config->hStream);
        return checked(call, real);
    }
};

struct LaunchOnDevices {
    /// Each launch is checked around the check of the rest.
    // NOLINTNEXTLINE(misc-no-recursion): once for each device
    static CUresult handle(Proceed real, CUDA_LAUNCH_PARAMS* list, unsigned count, unsigned flags) {
        if (list == nullptr || count == 0) {
            return real();
        }
        const auto rest = [&] { return handle(real, list + 1, count - 1, flags); };
        return Launch<Null::legacy>::handle(Proceed{rest}, list->function, list->gridDimX,
                                            list->gridDimY, list->gridDimZ, list->blockDimX,
                                            list->blockDimY, list->blockDimZ, list->sharedMemBytes,
                                            list->hStream, list->kernelParams);
    }
};

template <StagedPart::Kind Which>
struct StageNumbers {
    static CUresult handle(Proceed real, CUfunction function, auto... numbers) {
        return afterwards(real, [&](Watcher& seen) {
            seen.staged(function, {Which, static_cast<int>(numbers)...});
        });
    }
};

struct StageBytes {
    static CUresult handle(Proceed real, CUfunction function, int offset, const void* start,
                           unsigned size) {
        const std::span bytes{static_cast<const std::byte*>(start), size};
        return afterwards(real, [&](Watcher& seen) {
            seen.staged(function, {.kind = StagedPart::Kind::bytes, .x = offset, .bytes = bytes});
        });
    }

    static CUresult handle(Proceed real, CUfunction function, int offset, auto value) {
        return handle(real, function, offset, &value, sizeof value);
    }
};

struct LaunchStaged {
    static CUresult handle(Proceed real, CUfunction function, int x = 1, int y = 1,
                           CUstream stream = nullptr) {
        DriverLaunch call{function};
        call.config.gridDimX = static_cast<unsigned>(x);
        call.config.gridDimY = static_cast<unsigned>(y);
        call.config.gridDimZ = 1;
        call.config.hStream = stream;
        Watcher* seen = watcher();
        return seen == nullptr ? real() : seen->launch_staged(call, real);
    }
};

// NOLINTBEGIN(*-union-access): the driver's struct

struct SetNode {
    static void tell(Watcher& seen, CUgraphNode node, const auto& params) {
        seen.node_set(node, launch_of_node(params));
    }

    static void tell(Watcher& seen, CUgraphNode node, const CUgraphNodeParams& params) {
        if (params.type == CU_GRAPH_NODE_TYPE_KERNEL) {
            tell(seen, node, params.kernel);
        }
    }

    static CUresult handle(Proceed real, CUgraphNode node, auto* params) {
        return afterwards(real, [&](Watcher& seen) { tell(seen, node, *params); });
    }
};

struct AddNode {
    static CUresult handle(Proceed real, CUgraphNode* node, CUgraph /*graph*/,
                           const CUgraphNode* /*before*/, std::size_t /*count*/, auto* params) {
        return afterwards(real, [&](Watcher& seen) { SetNode::tell(seen, *node, *params); });
    }

    static CUresult handle(Proceed real, CUgraphNode* node, CUgraph graph,
                           const CUgraphNode* before, const CUgraphEdgeData* /*edges*/,
                           std::size_t count, CUgraphNodeParams* params) {
        return handle(real, node, graph, before, count, params);
    }
};

struct UpdateNode {
    static CUresult handle(Proceed real, CUgraphExec replay, CUgraphNode node, const auto* params) {
        return afterwards(
            real, [&](Watcher& seen) { seen.updated(replay, node, launch_of_node(*params)); });
    }

    static CUresult handle(Proceed real, CUgraphExec replay, CUgraphNode node, CUgraph child) {
        return afterwards(real, [&](Watcher& seen) { seen.updated(replay, node, child); });
    }

    static CUresult handle(Proceed real, CUgraphExec replay, CUgraphNode node,
                           CUgraphNodeParams* params) {
        if (params != nullptr && params->type == CU_GRAPH_NODE_TYPE_KERNEL) {
            return handle(real, replay, node, &params->kernel);
        }
        return params != nullptr && params->type == CU_GRAPH_NODE_TYPE_GRAPH
                   ? handle(real, replay, node, params->graph.graph)
                   : real();
    }
};

// NOLINTEND(*-union-access)

struct BeginCapture {
    static CUresult handle(Proceed real, auto... /*arguments*/) {
        return beforehand(real, [](Watcher& seen) { seen.capturing(); });
    }
};

struct Instantiate {
    static CUresult handle(Proceed real, CUgraphExec* replay, CUgraph graph, auto... /*rest*/) {
        return afterwards(real, [&](Watcher& seen) { seen.instantiated(*replay, graph); });
    }
};

struct UpdateGraph {
    static CUresult handle(Proceed real, CUgraphExec replay, CUgraph graph, auto... /*results*/) {
        return afterwards(real, [&](Watcher& seen) { seen.updated(replay, graph); });
    }
};

struct EnableNode {
    static CUresult handle(Proceed real, CUgraphExec replay, CUgraphNode node, unsigned is_on) {
        return afterwards(real, [&](Watcher& seen) { seen.enabled(replay, node, is_on != 0); });
    }
};

struct LaunchGraph {
    static CUresult handle(Proceed real, CUgraphExec replay, CUstream /*stream*/) {
        return beforehand(real, [&](Watcher& seen) { seen.launching(replay); });
    }
};

struct DestroyGraph {
    static CUresult handle(Proceed real, auto graph) {
        return beforehand(real, [&](Watcher& seen) { seen.destroying(graph); });
    }
};

}  // namespace gantry::preload
