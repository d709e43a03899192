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

private:
    std::shared_ptr<spdlog::logger> own_{std::make_shared<spdlog::logger>(
        "gantry", std::make_shared<spdlog::sinks::stderr_sink_mt>())};
};

}  // namespace

void write_log(LogLevel level, fmt::string_view message, fmt::format_args parts) noexcept {
    if (closed) {
        return;
    }
    try {
        static const Loggers loggers;
        const auto logger = loggers.current();
        const auto severity = level == LogLevel::debug ? spdlog::level::debug : spdlog::level::warn;
        if (logger->should_log(severity)) {
            logger->log(severity, fmt::vformat(message, parts));
        }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): destructors log too
    }
}

}  // namespace gantry::detail
