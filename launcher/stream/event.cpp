#include <gantry/event.hpp>

#include "launcher/driver/device_state.hpp"
#include "ptx/os/access.hpp"

#include <gantry/device.hpp>

namespace gantry {

using detail::Access;
using detail::ContextScope;
using detail::driver;
using detail::UncapturedScope;

std::shared_ptr<const detail::EventState> detail::make_event(std::shared_ptr<const Context> context,
                                                             bool is_timed) {
    const auto create = [&] {
        CUevent event{};
        driver().event_create(&event, is_timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
        return event;
    };
    return std::make_shared<const EventState>(std::move(context), create, driver().event_destroy);
}

Event::Event(const Device& device, const EventOptions& options)
    : state_{make_event(Access::state(device)->context, options.timed)} {}

void Event::record(const Stream& stream) const {
    check_same_device(*Access::state(stream), state_->context(), "the event");
    const ContextScope scope{state_->context()};
    driver().event_record(native(), stream.native());
}

void Event::synchronize() const {
    const UncapturedScope scope{state_->context()};
    driver().event_synchronize(native());
}

bool Event::done() const {
    const UncapturedScope scope{state_->context()};
    return has_finished(driver().event_query, native());
}

double Event::milliseconds_since(const Event& start) const {
    start.synchronize();
    synchronize();
    const UncapturedScope scope{state_->context()};
    float milliseconds = 0;
    driver().event_elapsed.about(
        "two events, which must both be timed, and have been recorded on one device", &milliseconds,
        start.native(), native());
    return milliseconds;
}

CUevent_st* Event::native() const noexcept {
    return state_->handle();
}

}  // namespace gantry
