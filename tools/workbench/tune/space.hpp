#pragma once

#include "launcher/tuning/results.hpp"
#include "tools/workbench/plan/shape.hpp"
#include "tools/workbench/plan/sizes.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace gantry::workbench {

inline constexpr std::size_t max_variants = 500'000;

struct SpaceWords {
    std::string kernel{};
    std::vector<std::string> parameters{};  ///< `NAME=VALUES`
    std::string blocks{};
    std::vector<std::string> constraints{};
};

/// The variants of a search that meet its constraints, with the last parameter changing fastest.
/// The block comes last, so variants of one build are together.
class Space {
public:
    Space(const SpaceWords& words, const ShapeWords& shape, Constants constants);

    [[nodiscard]] const std::vector<detail::TunedParameter>& parameters() const noexcept {
        return parameters_;
    }
    [[nodiscard]] std::size_t size() const noexcept { return count_; }

    [[nodiscard]] std::vector<std::string> values(std::size_t variant) const;

    /// With its template arguments.
    [[nodiscard]] std::string kernel(std::size_t variant) const;

    /// Variants for which these are the same have one build.
    [[nodiscard]] std::vector<std::string> compiled_values(std::size_t variant) const;

    /// With its parameters among them.
    [[nodiscard]] Constants constants(std::size_t variant) const;

    [[nodiscard]] Shape shape(std::size_t variant, const Shape& usual) const;

    /// `--cover`, if it was given and is the same for every variant.
    [[nodiscard]] const std::optional<Extent>& cover() const noexcept { return cover_; }
    [[nodiscard]] bool does_cover_vary() const noexcept { return does_cover_vary_; }

    /// All of them, in an order that depends on the seed alone.
    [[nodiscard]] std::vector<std::size_t> shuffled(std::uint64_t seed) const;

private:
    using Choice = std::uint16_t;

    void add(detail::TunedParameter parameter);
    void list_variants(const std::vector<Expression>& constraints);
    [[nodiscard]] std::span<const Choice> choices(std::size_t variant) const;
    [[nodiscard]] std::vector<Term> terms_of(std::size_t variant) const;

    std::string kernel_;
    Constants constants_;
    std::vector<detail::TunedParameter> parameters_;
    std::vector<std::vector<std::vector<Term>>>
        terms_;                    ///< by parameter and value; a block has four
    std::vector<Choice> choices_;  ///< a row for each variant
    std::size_t count_{0};
    std::optional<ShapeRule> rule_;
    std::optional<Extent> cover_;
    bool does_cover_vary_{false};
};

/// `TILE=4 block=128`.
std::string variant_text(const std::vector<detail::TunedParameter>& parameters,
                         const std::vector<std::string>& values);

}  // namespace gantry::workbench
