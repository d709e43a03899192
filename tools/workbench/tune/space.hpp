#pragma once

#include "launcher/tuning/results.hpp"
#include "tools/workbench/plan/shape.hpp"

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

/// The macros that are whole numbers, for expressions to use.
struct Constants {
    explicit Constants(const std::vector<Define>& defines);

    Scope scope;
    std::vector<Term> values;
};

/// The variants of a search that meet its constraints, with the last parameter changing fastest.
/// The block comes last, so variants of one build are together.
class Space {
public:
    Space(const SpaceWords& words, const ShapeWords& shape, const std::vector<Define>& defines);

    [[nodiscard]] const std::vector<detail::TunedParameter>& parameters() const noexcept {
        return parameters_;
    }
    [[nodiscard]] std::size_t size() const noexcept { return count_; }

    [[nodiscard]] std::vector<std::string> values(std::size_t variant) const;

    /// With its template arguments.
    [[nodiscard]] std::string kernel(std::size_t variant) const;

    [[nodiscard]] bool have_one_build(std::size_t a, std::size_t b) const;

    [[nodiscard]] Shape shape(std::size_t variant, const Shape& usual) const;

    /// `--cover`, if it was given.
    [[nodiscard]] const std::optional<Extent>& cover() const noexcept { return cover_; }

    /// All of them, in an order that depends on the seed alone.
    [[nodiscard]] std::vector<std::size_t> shuffled(std::uint64_t seed) const;

private:
    using Choice = std::uint16_t;

    void add(detail::TunedParameter parameter);
    void list_variants(const std::vector<Expression>& constraints);
    [[nodiscard]] std::span<const Choice> choices(std::size_t variant) const;

    std::string kernel_;
    Constants constants_;
    std::vector<detail::TunedParameter> parameters_;
    std::vector<std::vector<std::vector<Term>>>
        terms_;                    ///< by parameter and value; a block has four
    std::vector<Choice> choices_;  ///< a row for each variant
    std::size_t count_{0};
    std::optional<ShapeRule> rule_;
    std::optional<Extent> cover_;
};

/// `TILE=4 block=128`.
std::string variant_text(const std::vector<detail::TunedParameter>& parameters,
                         const std::vector<std::string>& values);

}  // namespace gantry::workbench
