#include <gantry/event.hpp>

#include "launcher/device_state.hpp"
#include "ptx/host/access.hpp"

#include <gantry/device.hpp>

namespace gantry {

struct detail::EventState : Owned<CUevent> {
    using Owned::Owned;
};

namespace {

using detail::Access;
using detail::ContextScope;
using detail::driver;

CUevent create_event() {
    CUevent event{};
    driver().event_create(&event, CU_EVENT_DEFAULT);
    return event;
}

}  // namespace

Event::Event(const Device& device)
    : state_{std::make_shared<const detail::EventState>(Access::state(device)->context,
                                                        create_event, driver().event_destroy)} {}

void Event::record(const Stream& stream) const {
    check_same_device(*Access::state(stream), state_->context(), "the event");
    const ContextScope scope{state_->context()};
    driver().event_record(native(), stream.native());
}

void Event::synchronize() const {
    const ContextScope scope{state_->context()};
    driver().event_synchronize(native());
}

bool Event::done() const {
    const ContextScope scope{state_->context()};
    return has_finished(driver().event_query, native());
}

double Event::milliseconds_since(const Event& start) const {
    start.synchronize();
    synchronize();
    const ContextScope scope{state_->context()};
    float milliseconds = 0;
    driver().event_elapsed.about("two events, which must both have been recorded on one device",
                                 &milliseconds, start.native(), native());
    return milliseconds;
}

CUevent_st* Event::native() const noexcept {
    return state_->handle();
}

}  // namespace gantry
