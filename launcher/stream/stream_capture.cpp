#include "launcher/stream/stream_capture.hpp"

#include "ptx/os/process.hpp"
#include "ptx/text/fail.hpp"

#include <algorithm>
#include <map>

namespace gantry::detail {
namespace {

/// By the driver's id, since other streams join a capture by waiting for its events.
struct RecordingList {
    std::mutex mutex;
    std::map<cuuint64_t, std::shared_ptr<GraphRecording>> open;
};

struct CaptureInfo {
    cuuint64_t id{0};
    CUgraph graph{nullptr};
    std::span<const CUgraphNode> last_nodes{};
};

struct KeptForGraphs {
    struct Kept {
        std::shared_ptr<const void> held;
        std::atomic<bool> has_ended{false};
    };

    std::mutex mutex;
    std::map<std::pair<cuuint64_t, const void*>, Kept> by_capture;
};

CaptureInfo capture_info(const Context& context, CUstream stream) {
    const ContextScope scope{context};
    CUstreamCaptureStatus status{};
    cuuint64_t id = 0;
    CUgraph graph{};
    const CUgraphNode* nodes = nullptr;
    const CUgraphEdgeData* edges = nullptr;
    std::size_t count = 0;
    driver().capture_info(stream, &status, &id, &graph, &nodes, &edges, &count);
    return {id, graph, {nodes, count}};
}

[[gnu::noinline]] CaptureStatus active_capture_of(const Context& context, CUstream stream) {
    const cuuint64_t id = capture_info(context, stream).id;
    auto& list = immortal<RecordingList>();
    const std::scoped_lock lock{list.mutex};
    const auto found = list.open.find(id);
    return {true, found == list.open.end() ? nullptr : found->second};
}

}  // namespace

OpenRecording::OpenRecording(const StreamState& stream) : stream_{&stream} {
    const ContextScope scope{*stream.context};
    // In any other mode, an allocation on some other thread of the host's would fail.
    driver().capture_begin(stream.handle, CU_STREAM_CAPTURE_MODE_RELAXED);
    try {
        id_ = capture_info(*stream.context, stream.handle).id;
        auto& list = immortal<RecordingList>();
        const std::scoped_lock lock{list.mutex};
        list.open.emplace(id_, recording_);
    } catch (...) {
        abandon();
        throw;
    }
    ++GraphRecording::open_count;
}

OpenRecording::~OpenRecording() {
    abandon();
    --GraphRecording::open_count;
    auto& list = immortal<RecordingList>();
    const std::scoped_lock lock{list.mutex};
    list.open.erase(id_);
}

CUgraph OpenRecording::finish() {
    is_capturing_ = false;
    CUgraph graph{};
    const CUresult result = driver().capture_end.attempt(stream_->handle, &graph);
    if (result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED) {
        fail(ErrorCode::bad_request,
             "the graph cannot be made: a stream that waited for its work has work of its own, for "
             "which the graph's stream must wait in turn");
    }
    if (result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) {
        fail(
            ErrorCode::bad_request,
            "the graph cannot be made: while it was being recorded, a launch on its stream failed, "
            "or some thread waited for that stream or for the whole device");
    }
    driver().capture_end.check(result);
    return graph;
}

void OpenRecording::abandon() noexcept {
    if (is_capturing_) {
        clean_up_in(*stream_->context, [this] { driver().graph_destroy(finish()); });
    }
}

[[gnu::flatten]] CaptureStatus capture_of(const Context& context, CUstream stream) {
    if (stream == nullptr) {
        return {};
    }
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    call_on(context, stream, driver().stream_capturing, stream, &status);
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE || !GraphRecording::any()) {
        return {status != CU_STREAM_CAPTURE_STATUS_NONE};
    }
    return active_capture_of(context, stream);
}

void keep_for_capture(const StreamState& stream, std::shared_ptr<const void> held) {
    const CaptureInfo capture = capture_info(*stream.context, stream.handle);
    if (capture.graph == nullptr) {
        return;  // the capture has failed
    }
    auto& all = immortal<KeptForGraphs>();
    const std::scoped_lock lock{all.mutex};
    const std::pair key{capture.id, held.get()};
    if (all.by_capture.contains(key)) {
        return;
    }
    std::erase_if(all.by_capture, [](const auto& one) { return one.second.has_ended.load(); });
    KeptForGraphs::Kept& kept = all.by_capture[key];
    kept.held = std::move(held);
    const UncapturedScope scope{*stream.context};
    const auto end = [](void* flag) { static_cast<std::atomic<bool>*>(flag)->store(true); };
    CUuserObject object{};
    driver().user_object_create(&object, &kept.has_ended, end, 1,
                                CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    driver().graph_retain(capture.graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
}

CUgraphNode last_node_of(const Context& context, CUstream stream) {
    const std::span<const CUgraphNode> nodes = capture_info(context, stream).last_nodes;
    if (nodes.size() != 1) {
        fail(ErrorCode::driver_failed, "the driver made {} nodes of one launch", nodes.size());
    }
    return nodes.front();
}

void check_not_recording(std::string_view work) {
    if (!GraphRecording::any()) {
        return;
    }
    auto& list = immortal<RecordingList>();
    const std::scoped_lock lock{list.mutex};
    if (std::ranges::any_of(list.open, [](const auto& open) {
            return open.second->thread == std::this_thread::get_id();
        })) {
        fail(ErrorCode::bad_request,
             "{} would run now, and be no part of the graph that this thread is recording; queue "
             "it on the graph's stream, or do it before",
             work);
    }
}

}  // namespace gantry::detail
