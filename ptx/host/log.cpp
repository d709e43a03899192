#include "ptx/host/log.hpp"

#include "ptx/host/environment.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <memory>

namespace gantry::detail {
namespace {

// A handle with static storage can die after spdlog's registry, and must then not log.
std::atomic<bool> closed{false};  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

class Loggers {  // NOLINT(cppcoreguidelines-special-member-functions)
public:
    Loggers() {
        own_->set_level(spdlog::level::from_str(environment("GANTRY_LOG").value_or("off")));
        // Makes the registry before this object, so that it is destroyed after it.
        spdlog::details::registry::instance();
    }
    ~Loggers() { closed = true; }

    [[nodiscard]] std::shared_ptr<spdlog::logger> current() const {
        const auto hosts = spdlog::get(own_->name());
        return hosts ? hosts : own_;
    }

    [[nodiscard]] bool is_own(const spdlog::logger& logger) const { return &logger == own_.get(); }

private:
    std::shared_ptr<spdlog::logger> own_{std::make_shared<spdlog::logger>(
        "gantry", std::make_shared<spdlog::sinks::stderr_sink_mt>())};
};

const Loggers& loggers() {
    static const Loggers all;
    return all;
}

}  // namespace

DebugLevel::DebugLevel() : logger_{closed ? nullptr : loggers().current()} {
    if (logger_ && loggers().is_own(*logger_) && !logger_wants_debug()) {
        logger_.reset();
    }
}

bool DebugLevel::logger_wants_debug() const noexcept {
    return logger_->should_log(spdlog::level::debug);
}

void write_log(LogLevel level, fmt::string_view message, fmt::format_args parts) noexcept {
    if (closed) {
        return;
    }
    try {
        const auto logger = loggers().current();
        const auto severity = level == LogLevel::debug ? spdlog::level::debug : spdlog::level::warn;
        if (logger->should_log(severity)) {
            logger->log(severity, fmt::vformat(message, parts));
        }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): destructors log too
    }
}

}  // namespace gantry::detail
