#pragma once

#include "tests/launcher/recorded/recording.hpp"

#include <unistd.h>

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string_view>

struct CUctx_st {
    int ordinal{0};
    unsigned long long id{0};  ///< 0 once it is destroyed
    int retains{0};
    std::set<int> peers{};
};

namespace gantry::test {

/// It stays after it is destroyed, so that a later use is counted.
struct Object {
    CUcontext context{nullptr};
    bool is_live{true};
};

}  // namespace gantry::test

struct CUevent_st : gantry::test::Object {
    CUstream recorded_on{nullptr};
};

struct CUmemPoolHandle_st : gantry::test::Object {
    std::vector<std::vector<std::byte>> freed;  ///< whose addresses stay the pool's
};

struct CUfunc_st {
    std::string name;
    CUmodule module;
    int max_shared_bytes{49'152};
    bool is_library_kernel{false};  ///< so it stands for a `CUkernel`
};

struct CUmod_st : gantry::test::Object {
    std::list<CUfunc_st> functions;
    std::map<std::string, CUdeviceptr> variables;
};

struct CUgraphNode_st {
    gantry::test::RecordedLaunch launch{};
    std::function<void()> copy{};  ///< in place of a launch
    bool is_enabled{true};
    CUfunction function{nullptr};
    CUgraph child{nullptr};
    gantry::test::Region allocation{};
};

struct CUuserObject_st {
    std::function<void()> end;
};

struct CUgraph_st : gantry::test::Object {
    std::vector<std::unique_ptr<CUuserObject_st>> kept;  ///< until the graph itself is destroyed
    std::list<CUgraphNode_st> nodes;
    CUgraphNode last{nullptr};
};

struct CUgraphExec_st : gantry::test::Object {
    CUgraph graph{nullptr};
};

struct CUstream_st : gantry::test::Object {
    int priority{0};
    CUgraph capture{nullptr};
    std::vector<CUgraphNode_st> pending;  ///< if it is one of the slow streams
};

/// What the parts of the recording driver share.
namespace gantry::test {

inline constexpr std::size_t memory_bytes = std::size_t{1} << 30U;

/// `cuMemAllocAsync` gives this each time. As in a real pool, the address stays known once it is
/// freed.
inline constexpr CUdeviceptr ordered_address = 0x30000000;

struct Hardware {
    struct Memory {
        std::vector<std::byte> bytes;
        CUcontext context{nullptr};
        CUmemorytype type{};
        unsigned long long id{0};
        CUmemoryPool pool{nullptr};
    };

    std::mutex mutex;
    pid_t process{getpid()};
    unsigned long long last_id{2};
    std::array<CUctx_st, 2> primary{{{0, 1}, {1, 2}}};
    std::list<CUctx_st> hosts_contexts;
    std::vector<std::shared_ptr<Object>> objects;
    std::map<CUdeviceptr, Memory> memory;
};

Hardware& hardware();

CUcontext current_context();

CUstreamCaptureMode& capture_mode();

struct Needs {
    bool context{false};
    bool no_fault{false};
    bool no_capture{false};
};

CUresult enter(const char* name, Needs needs);

using Entry = std::pair<const std::string_view, void*>;
using Entries = std::map<std::string_view, void*>;

Entries device_entries();
Entries module_entries();
Entries memory_entries();
Entries stream_entries();
Entries texture_entries();
Entries foreign_entries();

/// Holds the driver's lock, unseen by ThreadSanitizer. Otherwise each call would order the threads
/// that make it, and so hide Gantry's own races.
class Inside {
public:
    Inside();
    Inside(const Inside&) = delete;
    Inside(Inside&&) = delete;
    Inside& operator=(const Inside&) = delete;
    Inside& operator=(Inside&&) = delete;
    ~Inside();
};

template <class Body, class Result, class... Params>
void* wrap(const char* name, Needs needs, Result (* /*signature*/)(Params...)) {
    static const auto about = std::pair{name, needs};
    return reinterpret_cast<void*>(+[](Params... params) -> CUresult {
        const Inside inside;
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
    return {name, wrap<Body>(name, {}, +body)};
}

template <class Body>
Entry in_context(const char* name, Body body, Needs needs = {true, true}) {
    return {name, wrap<Body>(name, needs, +body)};
}

/// For a call that CUDA forbids during a capture in global mode.
template <class Body>
Entry uncaptured(const char* name, Body body) {
    return in_context(name, body, {true, true, true});
}

/// The same, for one that needs no current context.
template <class Body>
Entry freeing(const char* name, Body body) {
    return in_context(name, body, {.no_capture = true});
}

template <class Kind>
Kind* create(CUcontext context = current_context()) {
    const auto object = std::make_shared<Kind>();
    object->context = context;
    hardware().objects.push_back(object);
    ++recording().live_handles;
    return object.get();
}

void destroy(Object* object);

CUdeviceptr allocate(std::size_t bytes, CUmemorytype type);
void release(CUdeviceptr address);

/// Parameters that come by address are recorded only if the kernel has a layout in `ptx_kernels`.
RecordedLaunch launch_from(const CUlaunchConfig& config, const std::string& kernel,
                           void** addresses, void** extra);

CUresult launch_kernel(const CUlaunchConfig& config, CUfunction function, void** addresses,
                       void** extra);

CUmodule load_module(const void* code);
CUresult param_info(CUfunction function, std::size_t index, std::size_t* offset, std::size_t* size);

/// Runs a launch or a copy, or adds it to the stream's capture.
void queue(CUstream stream, CUgraphNode_st work);

/// Runs what the current context's slow streams have pending.
void finish_all_streams();

}  // namespace gantry::test
