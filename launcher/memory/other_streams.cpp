#include "launcher/memory/other_streams.hpp"

#include "launcher/memory/memory.hpp"
#include "launcher/stream/stream_capture.hpp"
#include "ptx/os/process.hpp"

#include <algorithm>
#include <mutex>

namespace gantry::detail {
namespace {

/// For every `Memory::last_uses`. It is held until an event is recorded, so that an earlier use
/// never replaces a later one.
struct UsesLock {
    std::mutex mutex;
};

bool is_over(const LastUse& use) {
    if (!use.event->context().exists()) {
        return true;
    }
    const UncapturedScope scope{use.event->context()};
    return has_finished(driver().event_query, use.event->handle());
}

}  // namespace

void OtherStreamsMemory::add(std::uint64_t address) {
    add_all_in(std::as_bytes(std::span{&address, 1}));
}

void OtherStreamsMemory::add_all_in(std::span<const std::byte> block) {
    Memory::add_from_other_streams(used_, block, *context_, stream_);
}

void OtherStreamsMemory::record_use() const {
    if (capture_of(*context_, stream_).is_active) {
        return;
    }
    LastUse use{};
    call_on(*context_, stream_, driver().stream_id, stream_, &use.stream_id);
    const auto is_here = [&](const LastUse& one) { return one.stream_id == use.stream_id; };

    const std::scoped_lock lock{immortal<UsesLock>().mutex};
    for (const auto& memory : used_) {
        LastUses& uses = memory->last_uses();
        const auto earlier = std::ranges::find_if(uses, is_here);
        if (earlier == uses.end()) {
            std::erase_if(uses, is_over);  // or each stream that ever was would leave an event
            continue;
        }
        // An event can be recorded again once no other memory waits for it.
        if (earlier->event.use_count() == 1) {
            use.event = earlier->event;
        }
        uses.erase(earlier);
    }
    if (!use.event) {
        use.event = make_event(context_->shared_from_this(), false);
    }
    for (const auto& memory : used_) {
        memory->last_uses().push_back(use);
    }
    call_on(*context_, stream_, driver().event_record, use.event->handle(), stream_);
}

void wait_for_uses(CUstream stream, const LastUses& uses) {
    for (const LastUse& use : uses) {
        if (use.event->context().exists()) {
            driver().stream_wait(stream, use.event->handle(), CU_EVENT_WAIT_DEFAULT);
        }
    }
}

}  // namespace gantry::detail
