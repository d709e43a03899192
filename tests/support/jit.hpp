#pragma once

#include "tests/support/files.hpp"

#include <gantry/compile.hpp>
#include <gantry/watched_module.hpp>

#include <deque>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::test {

/// A kernel `k` whose one parameter is of the type `Value`, which is left to a header.
inline constexpr std::string_view takes_value =
    "\nextern \"C\" __global__ void k(Value value) {}\n";

/// The size of that parameter.
std::size_t value_size(const Image& image);

/// The files under a folder whose names end so.
std::vector<std::filesystem::path> files_ending(const std::filesystem::path& folder,
                                                std::string_view ending);

/// A source that takes minutes to compile.
Source endless_source();

/// Waits up to a minute, and gives whether it came true.
bool eventually(const std::function<bool()>& condition);

/// An environment variable, set while this lives.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const std::string& value);
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable(ScopedVariable&&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;
    ScopedVariable& operator=(ScopedVariable&&) = delete;
    ~ScopedVariable();

private:
    const char* name_;
    std::optional<std::string> before_;
};

/// What a watched module reports.
class Reloads {
public:
    WatchOptions options(CompileOptions compile = {});

    /// Waits for the next one, and gives its error or "swapped".
    std::string next();

private:
    std::mutex mutex_;
    std::deque<std::string> outcomes_;
};

}  // namespace gantry::test
