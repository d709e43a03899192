#include "tests/support/log.hpp"

#include <mutex>

namespace gantry::test {

std::size_t count_of(std::string_view phrase, std::string_view text) {
    std::size_t found = 0;
    for (std::size_t at = 0; (at = text.find(phrase, at)) != std::string::npos; ++at) {
        ++found;
    }
    return found;
}

class CapturedLog::Sink {
public:
    std::string text() {
        const std::scoped_lock lock{mutex_};
        return text_;
    }

    void add(std::string_view message) {
        const std::scoped_lock lock{mutex_};
        text_.append("] ").append(message).append("\n");
    }

private:
    std::mutex mutex_;
    std::string text_;
};

CapturedLog::CapturedLog() : sink_{std::make_shared<Sink>()} {
    set_level(LogLevel::debug);
}

CapturedLog::~CapturedLog() {
    configure_log({.level = LogLevel::off});
}

void CapturedLog::set_level(LogLevel level) const {
    configure_log({level, [sink = sink_](LogLevel, std::string_view text) { sink->add(text); }});
}

std::string CapturedLog::text() const {
    return sink_->text();
}

}  // namespace gantry::test
