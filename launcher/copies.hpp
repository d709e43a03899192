#pragma once

#include "launcher/context.hpp"

#include <gantry/device_span.hpp>

#include <cstddef>
#include <span>

namespace gantry::detail {

/// These run after the default stream's work, and return once they are done.
void upload_now(const Context& context, std::span<const std::byte> from, DeviceSpan<std::byte> to);
void download_now(const Context& context, DeviceSpan<const std::byte> from,
                  std::span<std::byte> to);

}  // namespace gantry::detail
