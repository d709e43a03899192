#include "ptx/text/log.hpp"

#include "ptx/log/spdlog_writer.hpp"
#include "ptx/os/file.hpp"
#include "ptx/os/process.hpp"
#include "ptx/output/content.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"

#include <atomic>
#include <cerrno>
#include <memory>
#include <mutex>
#include <system_error>

namespace gantry {
namespace detail {
namespace {

/// A host may have Gantry write to its own log, so this goes by the name too.
bool holds_something_else(const std::filesystem::path& path) {
    std::error_code ignored;
    const std::string extension = extension_of(path);
    if (extension == ".log" || !is_regular_file(path, ignored)) {
        return false;
    }
    const OpenFile file{std::fopen(path.c_str(), "re")};
    std::string start(telling_bytes, '\0');
    start.resize(file ? std::fread(start.data(), 1, start.size(), file.get()) : 0);
    const bool may_be_hosts =
        (extension.empty() || extension == ".txt" || extension == ".out" || extension == ".err") &&
        start.find('\0') == std::string::npos && !known_content(start);
    return !start.empty() && !may_be_hosts && start.find("] [gantry] [") == std::string::npos;
}

/// Appends with no buffer, so each message is one `write` and processes can share the file.
OpenFile open_log_file(const std::filesystem::path& path) {
    if (holds_something_else(path)) {
        fail(ErrorCode::bad_input,
             "the log file '{}' holds something other than a log, and is left alone; name a .log "
             "file",
             path.string());
    }
    OpenFile file{std::fopen(path.c_str(), "ae")};
    if (!file || std::setvbuf(file.get(), nullptr, _IONBF, 0) != 0) {
        const std::string cause = std::generic_category().message(errno);
        fail(ErrorCode::bad_input, "cannot open the log file '{}': {}", path.string(), cause);
    }
    return file;
}

/// Where the messages go, for one `LogOptions`.
class LogOutput {
public:
    explicit LogOutput(LogOptions options) : on_message_{std::move(options.on_message)} {
        if (options.level == LogLevel::off) {
            return;
        }
        if (!options.file.empty()) {
            file_ = open_log_file(options.file);
            writer_ = spdlog_writer(file_.get(), false);
        } else if (!on_message_) {
            writer_ = spdlog_writer(stderr, takes_colour(stderr));
        }
    }

    void write(LogLevel level, std::string_view message) const {
        if (writer_) {
            writer_(level, clean_lines(message));
        }
        if (on_message_) {
            on_message_(level, message);
        }
    }

private:
    OpenFile file_;
    LogWriter writer_;
    LogWriter on_message_;
};

LogOptions log_options_in_environment() {
    const auto file = environment("GANTRY_LOG_FILE");
    const std::string name = environment("GANTRY_LOG").value_or(file ? "warn" : "off");
    LogOptions options{.level = LogLevel::off, .file = file.value_or("")};
    if (name == "debug" || name == "trace") {
        options.level = LogLevel::debug;
    } else if (name == "warn" || name == "warning" || name == "info") {
        options.level = LogLevel::warning;
    }
    return options;
}

struct LogState {
    LogState() {
        const LogOptions options = log_options_in_environment();
        level = options.level;
        try {
            output = std::make_shared<const LogOutput>(options);
        } catch (const Error& error) {
            output = std::make_shared<const LogOutput>(LogOptions{.level = options.level});
            output->write(LogLevel::warning,
                          fmt::format("{}; GANTRY_LOG_FILE is ignored", error.what()));
        }
    }

    std::atomic<LogLevel> level{LogLevel::off};
    std::atomic<bool> is_configured{false};
    std::mutex mutex;
    std::shared_ptr<const LogOutput> output;  ///< a writer holds a copy, and not the mutex
};

}  // namespace

DebugLevel::DebugLevel() : may_be_on_{immortal<LogState>().is_configured || is_on_now()} {}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has made the state already
bool DebugLevel::is_on_now() noexcept {
    return immortal<LogState>().level.load(std::memory_order_relaxed) <= LogLevel::debug;
}

void write_log(LogLevel level, fmt::string_view message, fmt::format_args parts) noexcept {
    try {
        auto& log = immortal<LogState>();
        if (level < log.level) {
            return;
        }
        std::unique_lock lock{log.mutex};
        const auto output = log.output;
        lock.unlock();
        output->write(level, fmt::vformat(message, parts));
    } catch (...) {  // NOLINT(bugprone-empty-catch): destructors log too
    }
}

}  // namespace detail

void configure_log(LogOptions options) {
    const LogLevel level = options.level;
    auto output = std::make_shared<const detail::LogOutput>(std::move(options));
    auto& log = detail::immortal<detail::LogState>();
    const std::scoped_lock lock{log.mutex};
    log.level = level;
    log.is_configured = true;
    log.output.swap(output);
}

}  // namespace gantry
