#pragma once

#include <gantry/launch_config.hpp>

#include <type_traits>
#include <utility>

namespace gantry::detail {

/// A place in the host's source. Not every nvcc has `std::source_location`.
class CallSite {
public:
    [[nodiscard]] static constexpr CallSite here(const char* file = __builtin_FILE(),
                                                 int line = __builtin_LINE()) noexcept {
        CallSite site;
        site.file_ = file;
        site.line_ = line;
        return site;
    }

    /// Null for a launch that Gantry makes itself.
    [[nodiscard]] const char* file() const noexcept { return file_; }
    [[nodiscard]] int line() const noexcept { return line_; }

private:
    const char* file_{nullptr};
    int line_{0};
};

/// A `LaunchConfig` and the place where it is passed, since no default argument can follow a
/// kernel's. It lives only for the call.
class LaunchCall {
public:
    LaunchCall(const LaunchConfig& config, CallSite site = CallSite::here()) noexcept
        : config_{&config}, site_{site} {}

    LaunchCall(Dim3 grid, Dim3 block, CallSite site = CallSite::here()) noexcept
        : own_{grid, block}, config_{&own_}, site_{site} {}

    template <class Other>
        requires(std::is_convertible_v<Other, LaunchConfig> &&
                 !std::is_same_v<std::remove_cvref_t<Other>, LaunchConfig>)
    LaunchCall(Other&& other, CallSite site = CallSite::here())
        : own_(std::forward<Other>(other)), config_{&own_}, site_{site} {}

    LaunchCall(const LaunchCall&) = delete;
    LaunchCall(LaunchCall&&) = delete;
    LaunchCall& operator=(const LaunchCall&) = delete;
    LaunchCall& operator=(LaunchCall&&) = delete;
    ~LaunchCall() = default;

    [[nodiscard]] const LaunchConfig& config() const noexcept { return *config_; }
    [[nodiscard]] CallSite site() const noexcept { return site_; }

private:
    LaunchConfig own_{0, 0};
    const LaunchConfig* config_;
    CallSite site_;
};

}  // namespace gantry::detail
