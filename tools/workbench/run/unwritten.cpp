#include "tools/workbench/run/unwritten.hpp"

#include "ptx/text/wording.hpp"

#include <fmt/core.h>

namespace gantry::workbench {
namespace {

bool is_float(const NumberFormat& element) {
    return element.kind == detail::Kind::floating || element.kind == detail::Kind::bfloat16;
}

std::string mark_for(const NumberFormat& element) {
    std::string mark(element.bytes(), is_float(element) ? '\0' : '\xa5');
    mark.back() = is_float(element) ? '\x80' : '\xa5';
    return mark;
}

}  // namespace

std::string unwritten_text(const Unwritten& unwritten) {
    const std::string name = detail::printable(unwritten.name);
    if (unwritten.count == unwritten.total) {
        return fmt::format("the launch left all of {} unwritten", name);
    }
    return fmt::format("the launch left {} of the {} values of {} unwritten{}", unwritten.count,
                       unwritten.total, name,
                       unwritten.first.empty() ? "" : ", the first at " + name + unwritten.first);
}

bool starts_blank(const Region& region) {
    return region.use == Use::result && region.start.fill == Fill::zeros;
}

bool marks_may_hang(const Plan& plan) {
    return std::ranges::any_of(plan.regions, [](const Region& region) {
        return starts_blank(region) && !is_float(region.layout.element);
    });
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): only a capture has variables that are absent
BlankMarks::Tally BlankMarks::find_marks(std::size_t region, DeviceSpan<char> start) const {
    const DeviceSpan<char> memory = regions_->memory(region).value();
    const std::string mark = mark_for(plan_->regions[region].layout.element);
    Tally tally;
    const auto on_device = [&](const Kernel& kernel) {
        auto numbers = device_.upload(std::array{tally.count, tally.first});
        kernel.launch({1024, 256}, memory, memory.size() / mark.size(), device_.upload(mark),
                      mark.size(), start.data(), numbers);
        const auto found = device_.download(numbers);
        tally = {found[0], found[1]};
    };
    if (memory.size() >= DeviceComparison::least_bytes &&
        comparison_->try_kernel("gantry_find_marks", on_device)) {
        return tally;
    }
    const std::string zero(mark.size(), '\0');
    const std::size_t step = std::max<std::size_t>(piece_bytes / mark.size(), 1) * mark.size();
    std::string piece;
    for (std::size_t offset = 0; offset < memory.size(); offset += step) {
        piece.resize(std::min(step, memory.size() - offset));
        reader_of(device_, memory)(offset, piece);
        for (std::size_t at = 0; at < piece.size(); at += mark.size()) {
            const std::string_view value = std::string_view{piece}.substr(at, mark.size());
            if (value == mark && tally.count++ == 0) {
                tally.first = (offset + at) / mark.size();
            }
            (value == zero ? mark : zero).copy(&piece[at], mark.size());
        }
        if (start.size() != 0) {
            device_.upload(std::span<const char>{piece}, start.view(offset, piece.size()));
        }
    }
    return tally;
}

BlankMarks::BlankMarks(Device device, const Plan& plan, const DeviceRegions& regions,
                       DeviceComparison& comparison)
    : device_{std::move(device)}, plan_{&plan}, regions_{&regions}, comparison_{&comparison} {
    for (std::size_t i = 0; i < plan.regions.size(); ++i) {
        if (starts_blank(plan.regions[i])) {
            Buffer<char> start = device_.allocate<char>(regions.memory(i).value().size());
            const std::size_t lookalikes = find_marks(i, start).count;
            marked_.push_back({i, std::move(start), lookalikes});
        }
    }
}

void BlankMarks::put_in() const {
    for (const Marked& marked : marked_) {
        device_.default_stream().copy(marked.start, regions_->memory(marked.region).value());
    }
}

std::vector<Unwritten> BlankMarks::left() const {
    std::vector<Unwritten> all;
    for (const Marked& marked : marked_) {
        const Region& region = plan_->regions[marked.region];
        Layout values = region.layout;
        values.element = {detail::Kind::bytes, 1};
        const auto [count, first] = find_marks(marked.region, {});
        all.push_back({region.name, count - std::min<std::size_t>(count, marked.lookalikes),
                       values.count(),
                       count != 0 && marked.lookalikes == 0 ? values.place_of(first) : ""});
    }
    return all;
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace gantry::workbench
