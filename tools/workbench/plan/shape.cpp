#include "tools/workbench/plan/shape.hpp"

#include "ptx/check/check.hpp"
#include "ptx/check/words.hpp"
#include "ptx/os/access.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/plan/words.hpp"

#include <fmt/format.h>

#include <set>

namespace gantry::workbench {
namespace {

constexpr std::int64_t usual_block_threads = 256;

std::vector<Expression> axes_in(const std::string& text, const Scope& scope) {
    std::vector<Expression> axes;
    if (text.empty()) {
        return axes;
    }
    for (std::string& one :
         split_list(plain_extent(text) ? detail::replaced(text, "x", ",") : text, "()")) {
        axes.emplace_back(std::move(one), scope);
    }
    if (axes.size() > 3) {
        detail::fail(ErrorCode::bad_request, "'{}' has more than three dimensions",
                     detail::printable(text));
    }
    return axes;
}

Extent extent_from(const std::vector<Expression>& axes, std::span<const Term> values,
                   const char* flag, std::int64_t least, std::int64_t most) {
    Extent extent{1, 1, 1};
    std::ranges::transform(axes, extent.begin(),
                           [&](const Expression& one) { return one.evaluate(values); });
    if (std::ranges::min(extent) < least || std::ranges::max(extent) > most) {
        detail::fail(ErrorCode::bad_launch, "{} is {}, and each dimension must be from {} to {}",
                     flag, extent_text(extent), least, most);
    }
    return extent;
}

/// In the kernel's elements, to which a `float4` is one, and from the last axis on.
std::vector<std::int64_t> axes_of(const Region& region) {
    std::vector<std::int64_t> axes(region.layout.shape.rbegin(), region.layout.shape.rend());
    auto lanes = static_cast<std::int64_t>(region.layout.count() /
                                           std::max<std::size_t>(region.element_count, 1));
    while (lanes > 1 && !axes.empty() && lanes % axes.front() == 0) {
        lanes /= axes.front();
        axes.erase(axes.begin());
    }
    if (lanes > 1 && !axes.empty()) {
        axes.front() /= lanes;
    }
    return axes;
}

/// Of the largest output, or with none the largest buffer. One that is flat takes the shape of
/// another buffer of its size.
std::vector<std::int64_t> output_axes(const Plan& plan) {
    std::pair<bool, std::size_t> largest{};
    for (const Region& region : plan.regions) {
        if (region.variable.empty()) {
            largest = std::max(largest, {region.use == Use::result, region.element_count});
        }
    }
    std::set<std::vector<std::int64_t>> shapes;
    for (const Region& region : plan.regions) {
        if (const auto axes = axes_of(region);
            region.variable.empty() && region.element_count == largest.second && axes.size() > 1) {
            shapes.insert(axes);
        }
    }
    return shapes.size() == 1 ? *shapes.begin() : std::vector<std::int64_t>{};
}

/// Nothing if the elements are to be counted along x alone.
std::optional<Extent> array_to_cover(const UsualCover& usual, const Extent& block) {
    const std::size_t least =
        block[2] != 1 ? 3 : std::min<std::size_t>(static_cast<std::size_t>(block[1]), 2);
    const std::size_t most = std::max(least, usual.grid_axes.value_or(0));
    std::vector<std::int64_t> axes = usual.array;
    if (axes.size() > most) {
        std::erase(axes, 1);
    }
    // Code that reads all three axes may just be numbering its blocks.
    const bool fits =
        least == 1 ? axes.size() == 2 && most == 2 : axes.size() >= least && axes.size() <= most;
    if (fits && usual.grid_axes != 1U) {
        axes.resize(3, 1);
        return Extent{axes[0], axes[1], axes[2]};
    }
    if (least > 1 && usual.grid_axes.value_or(least) > 1) {
        detail::fail(ErrorCode::bad_launch,
                     "a block covers {} elements, and the buffers do not tell one shape of {} "
                     "dimensions for the grid to cover; give --cover, or --grid",
                     extent_text(block), least);
    }
    return std::nullopt;
}

LaunchShape chosen_shape(const Shape& shape, const detail::LaunchLimits& limits) {
    const detail::LaunchBounds& kernel = limits.bounds;
    LaunchShape geometry = shape.geometry;
    if (!shape.has_block) {
        geometry.block = kernel.required_block.value_or(Extent{
            std::min(usual_block_threads, static_cast<std::int64_t>(kernel.max_block_threads)), 1,
            1});
    }
    if (shape.cover) {
        const Extent cluster = cluster_of(geometry, kernel);
        if (!shape.has_block && !kernel.required_block &&
            ((*shape.cover)[1] != 1 || (*shape.cover)[2] != 1)) {
            geometry.block = {std::min<std::int64_t>(geometry.block[0], 32),
                              std::max<std::int64_t>(geometry.block[0] / 32, 1), 1};
        }
        const Extent elements = per_block(shape, geometry.block);
        const auto array =
            shape.by_default ? array_to_cover(*shape.by_default, elements) : std::nullopt;
        geometry.grid = detail::grid_to_cover(array.value_or(*shape.cover), elements, cluster);
        if (kernel.grid_counts_clusters) {
            std::ranges::transform(geometry.grid, cluster, geometry.grid.begin(), std::divides{});
        }
    }
    choose_shape(geometry, false, limits);
    return geometry;
}

/// A grid with no blocks is 0 in each dimension.
LaunchShape as_reported(LaunchShape shape) {
    shape.grid = shape.is_empty() ? Extent{} : shape.grid;
    return shape;
}

}  // namespace

std::optional<Extent> plain_extent(std::string_view text) {
    const std::vector<std::string> counts = split_list(detail::replaced(text, "x", ","), "");
    Extent extent{1, 1, 1};
    if (text.find_first_not_of("0123456789x") != std::string_view::npos || text.starts_with("0x") ||
        counts.size() > extent.size()) {
        return std::nullopt;
    }
    std::ranges::transform(counts, extent.begin(),
                           [](const std::string& one) { return whole_number(one).value_or(-1); });
    return std::ranges::min(extent) < 0 ? std::nullopt : std::optional{extent};
}

std::string extent_text(const Extent& extent) {
    std::span<const std::int64_t> shown = extent;
    while (shown.size() > 1 && shown.back() == 1) {
        shown = shown.first(shown.size() - 1);
    }
    return fmt::format("{}", fmt::join(shown, " x "));
}

ShapeRule::ShapeRule(const ShapeWords& words, const Scope& scope)
    : grid_{axes_in(words.grid, scope)},
      block_{axes_in(words.block, scope)},
      cover_{axes_in(words.cover, scope)},
      per_thread_{axes_in(words.per_thread, scope)},
      cluster_{axes_in(words.cluster, scope)},
      is_cooperative_{words.is_cooperative} {
    if (!words.shared.empty()) {
        shared_.emplace(words.shared, scope);
    }
}

Shape ShapeRule::shape(std::span<const Term> values, Shape usual,
                       std::optional<Extent> block) const {
    LaunchShape& geometry = usual.geometry;
    if (usual.keeps_threads && (block || !block_.empty() || !per_thread_.empty())) {
        usual.cover = per_block(usual, geometry.block);
        std::ranges::transform(*usual.cover, geometry.grid, usual.cover->begin(),
                               std::multiplies{});
    }
    if (block || !block_.empty()) {
        geometry.block = block ? *block : extent_from(block_, values, "--block", 1, INT32_MAX);
        usual.has_block = true;
    }
    if (!grid_.empty()) {
        geometry.grid = extent_from(grid_, values, "--grid", 1, INT32_MAX);
        usual.cover.reset();
    }
    if (!cover_.empty()) {
        usual.cover = cover(values);
    }
    if (!grid_.empty() || !cover_.empty()) {
        usual.by_default.reset();
    }
    usual.per_thread = extent_from(per_thread_, values, "--per-thread", 1, INT32_MAX);
    if (!cluster_.empty()) {
        geometry.cluster = extent_from(cluster_, values, "--cluster", 1, INT32_MAX);
    }
    if (shared_) {
        geometry.shared_bytes =
            static_cast<std::size_t>(extent_from({*shared_}, values, "--shared", 0, INT32_MAX)[0]);
    }
    geometry.is_cooperative |= is_cooperative_;
    return usual;
}

bool ShapeRule::cover_needs_more_than(std::size_t names) const {
    return std::ranges::any_of(cover_,
                               [&](const Expression& one) { return one.names_needed() > names; });
}

std::optional<Extent> ShapeRule::cover(std::span<const Term> values) const {
    if (cover_.empty() || cover_needs_more_than(values.size())) {
        return std::nullopt;
    }
    return extent_from(cover_, values, "--cover", 0, INT64_MAX);
}

Shape usual_shape(const Plan& plan, const Build& build) {
    Shape shape{.by_default = UsualCover{output_axes(plan), build.grid_axes}};
    for (const Region& region : plan.regions) {
        if (region.variable.empty()) {
            const auto count = static_cast<std::int64_t>(region.element_count);
            shape.cover = Extent{std::max(count, shape.cover.value_or(Extent{})[0]), 1, 1};
        }
    }
    shape.has_block = !shape.cover;
    return shape;
}

Extent per_block(const Shape& shape, const Extent& block) {
    Extent elements{};
    std::ranges::transform(block, shape.per_thread, elements.begin(), std::multiplies{});
    return elements;
}

LaunchShape settled(const Shape& shape, const detail::LaunchLimits& limits,
                    const Signature& signature, std::string_view device) {
    const LaunchShape chosen = chosen_shape(shape, limits);
    if (const auto finding = check_shape(chosen, limits)) {
        refuse(*finding, {signature, {}, device});
    }
    return as_reported(chosen);
}

detail::DeviceInfo any_gpu_for(const std::optional<detail::Arch>& code) {
    return {.ordinal = 0,
            .handle = 0,
            .name = code ? "any GPU for " + to_string(*code) : "any GPU",
            .arch = code.value_or(detail::Arch{}),
            .memory_bytes = 0,
            .limits = limits_of_architecture(code),
            .multiprocessors = 0,
            .multiprocessor_threads = 0,
            .reaches_pageable_memory = false};
}

LaunchShape dry_launch(const Plan& plan, const Signature& signature, const Shape& shape,
                       const detail::DeviceInfo& device) {
    const detail::SignatureState& kernel = *detail::Access::state(signature);
    detail::Resources resources = kernel.resources;
    if (device.arch.number == 0) {
        resources.registers.reset();  // a real run compiles for its own GPU, to other registers
    }
    const detail::LaunchLimits limits =
        limits_without_driver(kernel.bounds, resources, device.limits);
    const LaunchShape chosen = chosen_shape(shape, limits);
    const std::vector<std::byte> block =
        block_for(plan, signature, std::vector<std::uint64_t>(plan.regions.size()));
    const detail::Findings findings = check_launch(signature, {block}, chosen, limits, nullptr);
    if (!findings.empty()) {
        refuse(findings.front(), {signature, {}, label_of(device)});
    }
    return as_reported(chosen);
}

}  // namespace gantry::workbench
