#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/standard.hpp>

#include <string_view>

namespace gantry {

/// Later releases may add levels, so a `switch` over them needs a `default`.
enum class LogLevel { debug = 10, warning = 30, off = 100 };

/// Set these by name: later releases add fields at the end.
struct LogOptions {
    /// The least that is logged.
    LogLevel level{LogLevel::warning};

    /// Called on any thread, and on several at once. By default messages go to standard error.
    std::function<void(LogLevel level, std::string_view message)> on_message{};
};

/// For the whole process. Until it is called, the level is that of GANTRY_LOG, or else `off`.
GANTRY_API void configure_log(LogOptions options);

}  // namespace gantry
