#include "launcher/memory/stream_work.hpp"

#include "launcher/memory/addresses.hpp"
#include "launcher/memory/memory.hpp"
#include "ptx/text/fail.hpp"

namespace gantry::detail {
namespace {

bool resides(const std::byte* data, Residence where) {
    return residence_of(device_address(data)) == where;
}

}  // namespace

StreamWork::StreamWork(const StreamState& stream, const char* name)
    : stream_{&stream}, capture_{capture_of(stream)}, name_{name} {
    if (!capture_.is_active) {
        check_not_recording(name);
    }
}

void StreamWork::use_device(const std::byte* data, Vetted vetted) const {
    if (vetted == Vetted::no) {
        check_clear(data, obstacle_to(data));
    }
    hold(data);
}

void StreamWork::use_devices(const std::byte* from, const std::byte* to) const {
    const std::string at_source = obstacle_to(from);
    const std::string at_target = obstacle_to(to);
    if (!at_source.empty() && (!at_target.empty() || !resides(from, Residence::device))) {
        check_clear(from, at_source);
    }
    if (!at_target.empty() && !resides(to, Residence::device)) {
        check_clear(to, at_target);
    }
    hold(from);
    hold(to);
}

void StreamWork::use_host(const std::byte* data) const {
    if (capture_.is_active && resides(data, Residence::unknown)) {
        fail(ErrorCode::bad_request,
             "{} cannot be recorded with ordinary host memory, which each replay would use "
             "again; use a PinnedBuffer, or Stream::fill for one value",
             name_);
    }
    if (capture_.recording) {
        hold(data);
    }
}

void StreamWork::finish_with_host(const std::byte* data) const {
    if (stream_->context->device().reaches_pageable_memory && resides(data, Residence::unknown)) {
        const UncapturedScope scope{*stream_->context};
        driver().stream_synchronize(stream_->handle);
    }
}

std::string StreamWork::obstacle_to(const std::byte* data) const {
    if (Memory::is_in(*stream_->context, device_address(data))) {
        return {};
    }
    return why_unreachable(*stream_->context, stream_->handle, device_address(data));
}

void StreamWork::check_clear(const std::byte* data, const std::string& obstacle) const {
    if (!obstacle.empty()) {
        fail(ErrorCode::bad_request, "{} on {} cannot use {:#x}, which is {}", name_,
             stream_->context->label(), device_address(data), obstacle);
    }
}

void StreamWork::hold(const std::byte* data) const {
    if (Pool::may_have_given(device_address(data))) {
        of_others_.add(device_address(data));
    }
    if (capture_.recording) {
        const std::scoped_lock lock{capture_.recording->mutex};
        capture_.recording->held_by_copies.add(device_address(data), name_);
    }
}

void StreamWork::hold(std::shared_ptr<const void> owner) const {
    if (capture_.recording) {
        const std::scoped_lock lock{capture_.recording->mutex};
        capture_.recording->held_by_copies.keep(std::move(owner));
    }
}

}  // namespace gantry::detail
