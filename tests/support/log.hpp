#pragma once

#include <gantry/log.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace gantry::test {

std::size_t count_of(std::string_view phrase, std::string_view text);

/// In the log of a compile that was not found in the cache.
inline constexpr std::string_view compile_mark = "] compiled ";

/// Gantry's debug log, while this lives.
class CapturedLog {
public:
    CapturedLog();
    CapturedLog(const CapturedLog&) = delete;
    CapturedLog(CapturedLog&&) = delete;
    CapturedLog& operator=(const CapturedLog&) = delete;
    CapturedLog& operator=(CapturedLog&&) = delete;
    ~CapturedLog();

    void set_level(LogLevel level) const;

    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::size_t count(std::string_view phrase) const {
        return count_of(phrase, text());
    }
    [[nodiscard]] std::size_t compiles() const { return count(compile_mark); }

private:
    class Sink;

    std::shared_ptr<Sink> sink_;
};

}  // namespace gantry::test
