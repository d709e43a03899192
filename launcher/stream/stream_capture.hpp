#pragma once

#include "launcher/driver/device_state.hpp"
#include "launcher/memory/graph_memory.hpp"

#include <gantry/launch_config.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

/// Streams whose work goes into a graph, of Gantry's or of the host's, and does not run.
namespace gantry::detail {

struct KernelState;

struct GraphLaunch {
    Shared<const KernelState> kernel;
    LaunchRequest request;  ///< with no stream
    CUgraphNode node;       ///< null if it had no blocks
    GraphMemory held;
    bool is_enabled{true};
};

/// What has been queued so far for a `Graph`.
struct GraphRecording {
    /// Whether there is one in the process, which is all that a launch usually asks.
    static bool any() noexcept { return open_count.load(std::memory_order_relaxed) != 0; }

    static inline std::atomic<int> open_count{0};

    std::thread::id thread{std::this_thread::get_id()};

    std::mutex mutex;  ///< for the next two, and from a launch until its node is known
    std::vector<GraphLaunch> launches;
    GraphMemory held_by_copies;
};

/// Captures a stream for a `Graph`, while this lives.
class OpenRecording {
public:
    explicit OpenRecording(const StreamState& stream);
    OpenRecording(const OpenRecording&) = delete;
    OpenRecording(OpenRecording&&) = delete;
    OpenRecording& operator=(const OpenRecording&) = delete;
    OpenRecording& operator=(OpenRecording&&) = delete;
    ~OpenRecording();

    [[nodiscard]] GraphRecording& recording() const noexcept { return *recording_; }

    /// The caller owns the graph. It needs the context current.
    [[nodiscard]] CUgraph finish();

private:
    void abandon() noexcept;

    const StreamState* stream_;
    std::shared_ptr<GraphRecording> recording_{std::make_shared<GraphRecording>()};
    cuuint64_t id_{0};
    bool is_capturing_{true};
};

struct CaptureStatus {
    bool is_active{false};
    std::shared_ptr<GraphRecording> recording{};  ///< null if it is the host's
};

CaptureStatus capture_of(const Context& context, CUstream stream);

inline CaptureStatus capture_of(const StreamState& stream) {
    return capture_of(*stream.context, stream.handle);
}

/// Keeps `held` for as long as the graph that the stream is captured for, its copies and its
/// replays. A later call releases it, since the driver tells of their end where it may not be
/// called.
void keep_for_capture(const StreamState& stream, std::shared_ptr<const void> held);

/// The node that the stream's last work became.
CUgraphNode last_node_of(const Context& context, CUstream stream);

/// Refuses work that would run at once on a thread that is recording, which is nearly always a
/// launch that lacks its `.on(stream)`.
void check_not_recording(std::string_view work);

}  // namespace gantry::detail
