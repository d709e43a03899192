#pragma once

#include <fmt/core.h>

#include <exception>
#include <memory>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace gantry::detail {

enum class LogLevel : unsigned char { debug, warning };

/// Writes to the spdlog logger named "gantry" if the host has registered one. Otherwise it
/// writes to standard error, from the level that GANTRY_LOG names, and by default not at all.
void write_log(LogLevel level, fmt::string_view message, fmt::format_args parts) noexcept;

template <class... Parts>
void log_debug(fmt::format_string<const Parts&...> message, const Parts&... parts) noexcept {
    write_log(LogLevel::debug, message, fmt::make_format_args(parts...));
}

template <class... Parts>
void log_warning(fmt::format_string<const Parts&...> message, const Parts&... parts) noexcept {
    write_log(LogLevel::warning, message, fmt::make_format_args(parts...));
}

/// Tells with no lock whether the logger that was in use when this was made wants debug messages.
class DebugLevel {
public:
    DebugLevel();

    [[nodiscard]] bool is_on() const noexcept { return logger_ && logger_wants_debug(); }

private:
    [[nodiscard]] bool logger_wants_debug() const noexcept;

    std::shared_ptr<spdlog::logger> logger_;  ///< null if its level can never become debug
};

/// For a callback of the host's on a thread of Gantry's, where nothing else would catch.
template <class Callback, class Argument>
void call_host(const char* what, const Callback& callback, const Argument& argument) noexcept {
    try {
        if (callback) {
            callback(argument);
        }
    } catch (const std::exception& error) {
        log_warning("{} threw: {}", what, error.what());
    } catch (...) {
        log_warning("{} threw", what);
    }
}

}  // namespace gantry::detail
