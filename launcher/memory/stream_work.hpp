#pragma once

#include "launcher/memory/copies.hpp"
#include "launcher/memory/other_streams.hpp"

#include <memory>
#include <string>

namespace gantry::detail {

/// A copy or fill that is about to be queued on a stream. It checks the memory that is used, and
/// has a graph that is being recorded hold it.
class StreamWork {
public:
    /// `name` is "a copy", say.
    StreamWork(const StreamState& stream, const char* name);

    void use_device(const std::byte* data, Vetted vetted = Vetted::no) const;

    /// One of them may be on another device, with or without peer access.
    void use_devices(const std::byte* from, const std::byte* to) const;

    void use_host(const std::byte* data) const;

    /// For an array, which has no address.
    void hold(std::shared_ptr<const void> owner) const;

    /// The stream is the call's last argument.
    template <class Function, class... Params>
    void queue(const Call<Function>& call, Params... params) const {
        call_on(*stream_->context, stream_->handle, call, params..., stream_->handle);
        of_others_.mark_as_used();
    }

    /// The driver is done with ordinary host memory when it returns, unless the device can reach
    /// that. Then this waits.
    void finish_with_host(const std::byte* data) const;

private:
    [[nodiscard]] std::string obstacle_to(const std::byte* data) const;
    void check_clear(const std::byte* data, const std::string& obstacle) const;
    void hold(const std::byte* data) const;

    const StreamState* stream_;
    CaptureStatus capture_;
    const char* name_;
    mutable OtherStreamsMemory of_others_{*stream_->context, stream_->handle};
};

}  // namespace gantry::detail
