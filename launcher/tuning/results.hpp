#pragma once

#include "ptx/check/shape.hpp"

#include <gantry/compile.hpp>

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What `gantry tune` stores, as docs/formats.md lays it out.
namespace gantry::detail {

inline constexpr std::size_t max_tuning_bytes = std::size_t{256} << 20U;
inline constexpr std::size_t max_tuned_parameters = 64;

enum class Verdict : unsigned char {
    right,
    wrong,
    not_compiled,
    not_launched,
    faulted,
    hung,
    out_of_bounds
};
inline constexpr std::array verdict_words{"right",   "wrong", "not-compiled", "not-launched",
                                          "faulted", "hung",  "out-of-bounds"};

enum class TunedAs : unsigned char { macro, template_argument, block };
inline constexpr std::array tuned_as_words{"macro", "template-argument", "block"};

struct TunedParameter {
    std::string name{};
    TunedAs kind{TunedAs::macro};
    std::vector<std::string> values{};

    bool operator==(const TunedParameter&) const = default;
};

/// In microseconds.
struct KernelTimes {
    double median{0};
    double lower_quartile{0};
    double upper_quartile{0};
    std::size_t runs{0};
};

struct KernelUsage {
    std::size_t registers{0};
    std::size_t local_bytes{0};
    std::size_t spill_instructions{0};
    double occupancy{0};
};

struct TriedVariant {
    std::vector<std::string> values{};  ///< one for each parameter
    Verdict verdict{Verdict::right};
    std::string message{};  ///< why it is not right

    // Only a right one has these.
    std::string kernel{};
    LaunchShape geometry{};
    std::optional<Extent> per_block{};  ///< elements, if the grid was made to cover them
    KernelTimes times{};
    KernelUsage usage{};

    std::optional<std::vector<std::string>>
        headers{};  ///< if it compiled, with others than the search's
};

/// As launcher/tuning/compile_inputs.hpp gives them.
struct CompileInputs {
    std::vector<std::string> options{};
    std::vector<std::string> headers{};  ///< of the first variant that compiles
};

struct TuningSearch {
    std::string kernel{};
    std::string source{};  ///< the file's name, for people
    std::string source_sha256{};
    std::vector<std::string> defines{};  ///< that all variants have, as `NAME=VALUE`, sorted
    std::string gpu{};
    std::string arch{};
    std::size_t problem_size{0};
    std::map<std::string, std::size_t> sizes{};  ///< from `--size NAME=…`
    std::string setup{};  ///< a hash of all else that a measurement depends on
    std::vector<TunedParameter> parameters{};
    std::size_t variant_count{0};  ///< tried or not
    std::vector<TriedVariant> variants{};
    std::optional<CompileInputs> compiled_with{};  ///< not in version 1, nor for compiled code

    /// Whether the other's variants belong among these.
    [[nodiscard]] bool is_same_as(const TuningSearch& other) const;

    /// Null if none is right.
    [[nodiscard]] const TriedVariant* best() const;
};

/// The search that was last worked on comes last.
struct TuningFile {
    std::vector<TuningSearch> searches{};

    /// A variant that is there already stays as it is.
    void merge(const TuningSearch& search);
};

std::vector<std::string> define_texts(const std::vector<Define>& defines);

std::vector<Define> untuned(std::vector<Define> defines,
                            const std::vector<TunedParameter>& parameters);

/// With the kernel among the instances, if it is a template's.
CompileOptions with_instance_of(CompileOptions options, std::string_view kernel);

/// The same, and with a macro for each parameter that is one.
CompileOptions with_variant(CompileOptions options, std::string_view kernel,
                            const std::vector<TunedParameter>& parameters,
                            const std::vector<std::string>& values);

TuningFile parse_tuning(std::string_view bytes, std::string_view name);

/// Each text in it must be UTF-8.
std::string tuning_text(const TuningFile& file);

}  // namespace gantry::detail
