#include "tests/support/log.hpp"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <mutex>

namespace gantry::test {

std::size_t count_of(std::string_view phrase, std::string_view text) {
    std::size_t found = 0;
    for (std::size_t at = 0; (at = text.find(phrase, at)) != std::string::npos; ++at) {
        ++found;
    }
    return found;
}

class CapturedLog::Sink final : public spdlog::sinks::base_sink<std::mutex> {
public:
    std::string text() {
        const std::scoped_lock lock{mutex_};
        return text_;
    }

private:
    void sink_it_(const spdlog::details::log_msg& message) override {
        text_.append("] ").append(message.payload.data(), message.payload.size()).append("\n");
    }
    void flush_() override {}

    std::string text_;
};

CapturedLog::CapturedLog() : sink_{std::make_shared<Sink>()} {
    const auto logger = std::make_shared<spdlog::logger>("gantry", sink_);
    logger->set_level(spdlog::level::debug);
    spdlog::register_logger(logger);
}

CapturedLog::~CapturedLog() {
    spdlog::drop("gantry");
}

std::string CapturedLog::text() const {
    return sink_->text();
}

}  // namespace gantry::test
