#pragma once

#include "launcher/stream/stream_capture.hpp"

#include <gantry/detail/box.hpp>
#include <gantry/device_span.hpp>

#include <cstddef>
#include <span>

/// Copies and fills, now or on a stream.
namespace gantry::detail {

/// Whether device memory is known to be good, so that the driver need not be asked.
enum class Vetted : bool { no, yes };

/// These run after the work of every stream, and return once they are done.
void upload_now(const Context& context, std::span<const std::byte> from, DeviceSpan<std::byte> to);
void download_now(const Context& context, DeviceSpan<const std::byte> from,
                  std::span<std::byte> to);
void copy_now(const Context& context, const Box& from, const Box& to);

/// The wait before those, for a copy of this memory.
void wait_for_queued_work(const Context& context, const std::byte* data);

void copy_on(const StreamState& stream, const Box& from, const Box& to);
void upload_on(const StreamState& stream, std::span<const std::byte> from, DeviceSpan<std::byte> to,
               Vetted vetted);
void download_on(const StreamState& stream, DeviceSpan<const std::byte> from,
                 std::span<std::byte> to, Vetted vetted);

}  // namespace gantry::detail
