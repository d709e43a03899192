#include "tests/launcher/recorded/driver/hardware.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace gantry::test {
namespace {

/// For a test of a whole program, which cannot reach the recording.
bool is_block_named_by(const char* variable, const RecordedLaunch& launch) {
    const char* threads = secure_getenv(variable);
    return threads != nullptr && threads == std::to_string(launch.block[0]);
}

/// For a kernel whose first parameter points to enough floats: with this variable set, each thread
/// of a block of at least 64 stores its value there.
void store_as_asked(const RecordedLaunch& launch) {
    const char* value = secure_getenv("RECORDING_DRIVER_STORES");
    if (value != nullptr && launch.block[0] >= 64) {
        float* first = nullptr;
        std::memcpy(static_cast<void*>(&first), launch.params.data(), sizeof first);
        std::fill_n(first, launch.grid[0] * launch.block[0], std::strtof(value, nullptr));
    }
}

void run_node(const CUgraphNode_st& work) {
    if (work.copy) {
        work.copy();
        return;
    }
    recording().launches.push_back(work.launch);
    recording().has_faulted |= work.launch.kernel == recording().faulting_kernel;
    recording().has_faulted |= is_block_named_by("RECORDING_DRIVER_FAULTING_BLOCK", work.launch);
    while (is_block_named_by("RECORDING_DRIVER_HANGING_BLOCK", work.launch) ||
           (recording().launches.size() > 1 &&
            is_block_named_by("RECORDING_DRIVER_LATER_HANGING_BLOCK", work.launch))) {
        pause();
    }
    store_as_asked(work.launch);
    if (recording().on_launch) {
        recording().on_launch(work.launch);
    }
}

bool is_default(CUstream stream) {
    return stream == nullptr || stream == CU_STREAM_PER_THREAD;  // NOLINT(*-cstyle-cast)
}

CUstreamCaptureStatus status_of(CUstream stream) {
    if (is_default(stream)) {
        return CU_STREAM_CAPTURE_STATUS_NONE;
    }
    return recording().is_capturing || stream->capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                                  : CU_STREAM_CAPTURE_STATUS_NONE;
}

void finish(CUstream stream) {
    if (recording().slow_streams.contains(stream)) {
        std::ranges::for_each(std::exchange(stream->pending, {}), run_node);
    }
}

}  // namespace

void finish_all_streams() {
    for (CUstream stream : recording().slow_streams) {
        if (stream->context == current_context()) {
            finish(stream);
        }
    }
}

void queue(CUstream stream, CUgraphNode_st work) {
    if (!is_default(stream) && stream->capture != nullptr) {
        stream->capture->last = &stream->capture->nodes.emplace_back(std::move(work));
    } else if (recording().slow_streams.contains(stream)) {
        stream->pending.push_back(std::move(work));
    } else {
        run_node(work);
    }
}

Entries stream_entries() {
    return {
        in_context("cuStreamCreateWithPriority",
                   [](CUstream* stream, unsigned, int priority) {
                       *stream = create<CUstream_st>();
                       (*stream)->priority = std::max(priority, -5);
                   }),
        anywhere("cuStreamDestroy",
                 [](CUstream stream) {
                     if (stream->capture != nullptr) {
                         destroy(stream->capture);
                     }
                     destroy(stream);
                 }),
        anywhere("cuStreamGetCtx",
                 [](CUstream stream, CUcontext* context) {
                     *context = is_default(stream) ? current_context() : stream->context;
                     return *context == nullptr ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
                 }),
        in_context("cuStreamGetId",
                   [](CUstream stream, unsigned long long* id) {
                       *id = std::bit_cast<unsigned long long>(stream);
                   }),
        in_context("cuStreamGetPriority",
                   [](CUstream stream, int* priority) {
                       *priority = stream == nullptr ? 0 : stream->priority;
                   }),
        uncaptured("cuStreamSynchronize", [](CUstream stream) { finish(stream); }),
        uncaptured("cuStreamQuery", [](CUstream) {}),
        in_context("cuStreamWaitEvent",
                   [](CUstream stream, CUevent event, unsigned) {
                       recording().waits.emplace_back(stream, event->recorded_on);
                   }),
        in_context("cuEventCreate",
                   [](CUevent* event, unsigned) { *event = create<CUevent_st>(); }),
        anywhere("cuEventDestroy", [](CUevent event) { destroy(event); }),
        in_context("cuEventRecord",
                   [](CUevent event, CUstream stream) { event->recorded_on = stream; }),
        uncaptured("cuEventSynchronize", [](CUevent) {}),
        uncaptured("cuEventQuery",
                   [](CUevent event) {
                       return recording().slow_streams.contains(event->recorded_on)
                                  ? CUDA_ERROR_NOT_READY
                                  : CUDA_SUCCESS;
                   }),
        in_context("cuEventElapsedTime", [](float* time, CUevent, CUevent) { *time = 1; }),

        anywhere("cuThreadExchangeStreamCaptureMode",
                 [](CUstreamCaptureMode* mode) { std::swap(*mode, capture_mode()); }),
        anywhere(
            "cuStreamIsCapturing",
            [](CUstream stream, CUstreamCaptureStatus* status) { *status = status_of(stream); }),
        in_context(
            "cuStreamBeginCapture",
            [](CUstream stream, CUstreamCaptureMode) { stream->capture = create<CUgraph_st>(); }),
        anywhere("cuStreamEndCapture",
                 [](CUstream stream, CUgraph* graph) {
                     *graph = std::exchange(stream->capture, nullptr);
                 }),
        in_context(
            "cuStreamGetCaptureInfo",
            [](CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
               const CUgraphNode** nodes, const CUgraphEdgeData**, std::size_t* count) {
                *status = status_of(stream);
                *id = reinterpret_cast<cuuint64_t>(stream->capture);
                *graph = stream->capture;
                *count = stream->capture != nullptr && stream->capture->last != nullptr ? 1 : 0;
                *nodes = *count == 0 ? nullptr : &stream->capture->last;
            }),
        anywhere("cuUserObjectCreate",
                 [](CUuserObject* object, void* data, CUhostFn end, unsigned, unsigned) {
                     *object = std::make_unique<CUuserObject_st>(CUuserObject_st{[=] {
                                   end(data);
                               }}).release();
                 }),
        anywhere("cuGraphRetainUserObject", [](CUgraph graph, CUuserObject object, unsigned,
                                               unsigned) { graph->kept.emplace_back(object); }),
        anywhere("cuGraphDestroy",
                 [](CUgraph graph) {
                     for (const auto& object : std::exchange(graph->kept, {})) {
                         object->end();
                     }
                     destroy(graph);
                 }),
        in_context("cuGraphInstantiateWithFlags",
                   [](CUgraphExec* replay, CUgraph graph, unsigned long long) {
                       *replay = create<CUgraphExec_st>();
                       (*replay)->graph = graph;
                   }),
        anywhere("cuGraphExecDestroy", [](CUgraphExec replay) { destroy(replay); }),
        in_context("cuGraphNodeSetEnabled",
                   [](CUgraphExec, CUgraphNode node, unsigned is_enabled) {
                       node->is_enabled = is_enabled != 0;
                   }),
        in_context("cuGraphLaunch",
                   [](CUgraphExec replay, CUstream) {
                       for (const CUgraphNode_st& node : replay->graph->nodes) {
                           if (node.is_enabled) {
                               run_node(node);
                           }
                       }
                   }),
    };
}

}  // namespace gantry::test
