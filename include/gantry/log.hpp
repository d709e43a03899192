#pragma once

#include <gantry/detail/linkage.h>

#include <filesystem>
#include <functional>
#include <string_view>

/// Gantry's log. It is silent until `configure_log` is called or one of these variables is set:
///
/// - `GANTRY_LOG` is `warn` or `debug`. Any unknown value turns the log off.
/// - `GANTRY_LOG_FILE` names a file to append to, in place of standard error. Without `GANTRY_LOG`
///   the level is `warn`. If the file cannot be opened, a warning gives the cause and the log goes
///   to standard error.
///
/// A line has the local time, the ids of the process and the thread, the level and the message:
///
///     [2026-03-01 14:07:52.318] [4021:4025] [gantry] [debug] compiled vadd.cu in 31 ms for sm_90
///
/// Control characters other than line ends and tabs are written as `\x1b`. The level is coloured
/// only when standard error is a terminal and `NO_COLOR` is not set.
///
/// The lines are written by a private copy of spdlog, so a program's own spdlog, of any version,
/// is not affected.
namespace gantry {

/// Later releases may add levels, so a `switch` over them needs a `default`.
enum class LogLevel { debug = 10, warning = 30, off = 100 };

/// Set these by name: later releases add fields at the end. With neither `on_message` nor `file`,
/// messages go to standard error. With both, they go to both.
struct LogOptions {
    /// Messages below this level are dropped.
    LogLevel level{LogLevel::warning};

    /// Receives the message alone, with no time stamp and nothing escaped. It is called on any
    /// thread, and on several at once. What it throws is ignored.
    std::function<void(LogLevel level, std::string_view message)> on_message{};

    /// A file to append to. It is created if its folder exists, and is never truncated. Each
    /// message is written at once and in one piece, so several processes may share a local file.
    /// NFS may lose lines that two machines append at the same moment. It is not opened at level
    /// `off`.
    std::filesystem::path file{};
};

/// Sets the log of the whole process, in place of `GANTRY_LOG` and `GANTRY_LOG_FILE`. Worker
/// processes still follow those variables. Any thread may call it, at any time.
///
/// Throws `Error` with `ErrorCode::bad_input` if the file cannot be opened or holds something
/// other than a log, and then the log stays as it was.
GANTRY_API void configure_log(LogOptions options);

}  // namespace gantry
