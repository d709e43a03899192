#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/compile.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/device.hpp>
#include <gantry/launch_config.hpp>

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gantry {

namespace detail {
struct TuningFile;
struct ChosenVariant;
}  // namespace detail

/// The fastest variant that gave the right output in a search by `gantry tune`. It is a thread-safe
/// handle that is cheap to copy.
class GANTRY_API TunedVariant {
public:
    /// The name to pass to `Module::kernel`, with the tuned template arguments.
    [[nodiscard]] const std::string& kernel_name() const noexcept;

    /// The options to pass to `Device::load`: those given to `TuningResults::best`, plus the tuned
    /// macros and the template instance.
    [[nodiscard]] const CompileOptions& options() const noexcept;

    /// A launch with the tuned block and shared memory size, and a grid that covers this many
    /// elements. Throws `bad_request` if the search had `--grid`, or a parameter in `--cover`,
    /// because the number of elements that one block covers is then unknown.
    [[nodiscard]] LaunchConfig cover(Dim3 elements) const;

    /// The launch exactly as it was measured.
    [[nodiscard]] LaunchConfig config() const;

    /// The value of a search parameter in this variant. Throws `not_found` if the search had no
    /// such parameter.
    [[nodiscard]] const std::string& value(std::string_view parameter) const;

    /// The problem size at which the variant was measured.
    [[nodiscard]] std::size_t problem_size() const noexcept;

    /// The median time that was measured.
    [[nodiscard]] double microseconds() const noexcept;

private:
    friend detail::Access;
    explicit TunedVariant(const detail::Shared<const detail::ChosenVariant>& state) noexcept
        : state_{state} {}

    detail::Shared<const detail::ChosenVariant> state_;
};

/// One of a problem's sizes, by the name that `gantry tune --size` gave it: `{"ROWS", rows}`.
struct NamedSize {
    template <std::integral Number>
    NamedSize(std::string its_name, Number number)
        : name{std::move(its_name)}, value{static_cast<std::size_t>(number)} {}

    std::string name;
    std::size_t value;
};

/// The contents of a results file from `gantry tune`. It is a thread-safe handle that is cheap to
/// copy.
class GANTRY_API TuningResults {
public:
    /// Throws `bad_input` if the file cannot be read, or does not hold valid tuning results.
    [[nodiscard]] static TuningResults read(const std::filesystem::path& path);

    /// The best variant for this device and problem size. It is `std::nullopt` if no search
    /// matches, as after the source has changed.
    ///
    /// A search matches if it had the same source text, headers, untuned macros and compile
    /// options, the same `kernel` name as `gantry tune` was given, and the same GPU architecture.
    /// Among those, it prefers the same GPU model, then the nearest problem size, and then a search
    /// that ran to its end. A search in format version 1 matches only with no headers of yours, and
    /// no options that affect the code.
    ///
    /// It compiles the variant, so a later load finds it in the cache. A variant that fails to
    /// compile does not match. Any other error of `compile` is thrown.
    [[nodiscard]] std::optional<TunedVariant> best(const Device& device, const Source& source,
                                                   std::string_view kernel,
                                                   std::size_t problem_size,
                                                   const CompileOptions& options = {}) const;

    /// The same among the searches that had exactly these names in `--size`, for a problem whose
    /// shape matters. The nearest is the one with the least product of ratios.
    [[nodiscard]] std::optional<TunedVariant> best(const Device& device, const Source& source,
                                                   std::string_view kernel,
                                                   const std::vector<NamedSize>& sizes,
                                                   const CompileOptions& options = {}) const;

private:
    explicit TuningResults(const detail::Shared<const detail::TuningFile>& state) noexcept
        : state_{state} {}

    detail::Shared<const detail::TuningFile> state_;
};

}  // namespace gantry
