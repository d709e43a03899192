#include <gantry/stream.hpp>

#include "launcher/device_state.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/fail.hpp"

#include <gantry/device.hpp>
#include <gantry/event.hpp>

namespace gantry {
namespace {

using detail::ContextScope;
using detail::driver;

CUstream create_stream() {
    CUstream stream{};
    driver().stream_create(&stream, CU_STREAM_DEFAULT);
    return stream;
}

struct CreatedStream {
    explicit CreatedStream(std::shared_ptr<detail::DeviceState> owner) : device{std::move(owner)} {}

    std::shared_ptr<detail::DeviceState> device;
    detail::Owned<CUstream> stream{device->context, create_stream, driver().stream_destroy};
    detail::StreamState state{device.get(), device->context->handle(), stream.handle()};
};

std::shared_ptr<detail::StreamState> open_stream(const Device& device) {
    const auto created = std::make_shared<CreatedStream>(detail::Access::state(device).pointer());
    return {created, &created->state};
}

}  // namespace

Stream::Stream(const Device& device) : state_{open_stream(device)} {}

void Stream::wait(const Event& event) const {
    const ContextScope scope{*state_->device->context};
    driver().stream_wait(state_->handle, event.native(), CU_EVENT_WAIT_DEFAULT);
}

void Stream::synchronize() const {
    const ContextScope scope{*state_->device->context};
    driver().stream_synchronize(state_->handle);
}

bool Stream::done() const {
    const ContextScope scope{*state_->device->context};
    return has_finished(driver().stream_query, state_->handle);
}

CUstream_st* Stream::native() const noexcept {
    return state_->handle;
}

void detail::refuse_other_device(const StreamState& stream, const Context& context,
                                 std::string_view what) {
    fail(ErrorCode::bad_request, "{} is on {}, but the stream is on {}", what,
         label_of(context.device()), label_of(stream.device->context->device()));
}

}  // namespace gantry
