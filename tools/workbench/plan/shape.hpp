#pragma once

#include "launcher/driver/device_info.hpp"
#include "ptx/check/shape.hpp"
#include "tools/workbench/plan/build.hpp"
#include "tools/workbench/plan/expression.hpp"

#include <gantry/signature.hpp>

#include <optional>
#include <string>
#include <vector>

/// From the flags for a grid and a block to a launch.
namespace gantry::workbench {

using detail::Extent;
using detail::LaunchShape;

/// As they were typed. Each is up to three expressions, or empty.
struct ShapeWords {
    std::string grid{};
    std::string block{};
    std::string cover{};
    std::string per_thread{};
    std::string cluster{};
    std::string shared{};
    bool is_cooperative{false};
};

/// What to cover where no flag says. That depends on the block, which may still be open.
struct UsualCover {
    std::vector<std::int64_t>
        array{};  ///< the output's shape, from its last axis on; empty if there is no one such
    std::optional<std::size_t> grid_axes{};  ///< as in `Build`
};

/// A launch whose block may still be open.
struct Shape {
    LaunchShape geometry{};
    bool has_block{false};
    std::optional<Extent> cover{};  ///< elements, in place of the grid
    Extent per_thread{1, 1, 1};
    bool keeps_threads{false};  ///< so another block gets another grid, as for a capture
    std::optional<UsualCover> by_default{};
};

/// `16x16` or `256`. Nothing for any other text.
std::optional<Extent> plain_extent(std::string_view text);

/// `16 x 16`, with no 1 at its end.
std::string extent_text(const Extent& extent);

class ShapeRule {
public:
    ShapeRule(const ShapeWords& words, const Scope& scope);

    /// What the flags leave open is as in `usual`. `block` comes before the flag's.
    [[nodiscard]] Shape shape(std::span<const Term> values, Shape usual,
                              std::optional<Extent> block = {}) const;

    [[nodiscard]] bool cover_needs_more_than(std::size_t names) const;

    /// `--cover`, if it was given and needs no more than these values.
    [[nodiscard]] std::optional<Extent> cover(std::span<const Term> values) const;

private:
    using Axes = std::vector<Expression>;

    Axes grid_;
    Axes block_;
    Axes cover_;
    Axes per_thread_;
    Axes cluster_;
    std::optional<Expression> shared_;
    bool is_cooperative_;
};

/// A thread for each element of the largest buffer, or with none a single block.
Shape usual_shape(const Plan& plan, const Build& build);

/// Chooses what the flags leave open, and throws if the result is past a limit.
LaunchShape settled(const Shape& shape, const detail::LaunchLimits& limits,
                    const Signature& signature, std::string_view device);

/// Stands for the GPUs that run such code, or with no architecture for any GPU.
detail::DeviceInfo any_gpu_for(const std::optional<detail::Arch>& code);

/// Puts a launch through the library's check with nothing loaded, and throws its first finding.
/// Its buffers have no addresses yet, so their pointers are null.
LaunchShape dry_launch(const Plan& plan, const Signature& signature, const Shape& shape,
                       const detail::DeviceInfo& device);

/// The elements that a block covers.
Extent per_block(const Shape& shape, const Extent& block);

}  // namespace gantry::workbench
