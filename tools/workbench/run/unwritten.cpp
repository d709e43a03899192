#include "tools/workbench/run/unwritten.hpp"

#include "ptx/text/wording.hpp"

#include <fmt/core.h>

#include <cstring>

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

/// Calls `visit(mark)` with an integer where one has the mark's size, so that its loops are
/// vectorised.
template <class Visit>
void with_mark_as_word(const std::string& mark, const Visit& visit) {
    const auto as = [&](auto word) {
        const bool fits = sizeof word == mark.size();
        if (fits) {
            std::memcpy(&word, mark.data(), sizeof word);
            visit(word);
        }
        return fits;
    };
    if (!as(std::uint8_t{}) && !as(std::uint16_t{}) && !as(std::uint32_t{}) &&
        !as(std::uint64_t{})) {
        visit(std::string_view{mark});
    }
}

std::size_t count_marks(std::string_view piece, std::string_view mark) {
    std::size_t count = 0;
    for (std::size_t at = 0; at < piece.size(); at += mark.size()) {
        count += piece.substr(at, mark.size()) == mark ? 1U : 0U;
    }
    return count;
}

std::size_t count_marks(std::string_view piece, std::integral auto mark) {
    std::size_t count = 0;
    for (std::size_t at = 0; at < piece.size(); at += sizeof mark) {
        decltype(mark) value = 0;
        std::memcpy(&value, &piece[at], sizeof value);
        count += value == mark ? 1U : 0U;
    }
    return count;
}

/// Each zero becomes the mark, and all else zero.
void mark_zeros(std::span<char> piece, std::string_view mark) {
    const std::string zero(mark.size(), '\0');
    for (std::size_t at = 0; at < piece.size(); at += mark.size()) {
        (std::string_view{&piece[at], mark.size()} == zero ? mark : zero)
            .copy(&piece[at], mark.size());
    }
}

void mark_zeros(std::span<char> piece, std::integral auto mark) {
    for (std::size_t at = 0; at < piece.size(); at += sizeof mark) {
        decltype(mark) value = 0;
        std::memcpy(&value, &piece[at], sizeof value);
        value = value == 0 ? mark : 0;
        std::memcpy(&piece[at], &value, sizeof value);
    }
}

/// Calls `visit(offset, piece)` with pieces of whole elements.
template <class Visit>
void for_each_piece(const Device& device, DeviceSpan<char> memory, std::size_t element_size,
                    const Visit& visit) {
    const std::size_t step = std::max<std::size_t>(piece_bytes / element_size, 1) * element_size;
    std::string piece;
    for (std::size_t at = 0; at < memory.size(); at += step) {
        piece.resize(std::min(step, memory.size() - at));
        reader_of(device, memory)(at, piece);
        visit(at, piece);
    }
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
BlankMarks::BlankMarks(Device device, const Plan& plan, const DeviceRegions& regions)
    : device_{std::move(device)}, plan_{&plan}, regions_{&regions} {
    for (std::size_t i = 0; i < plan.regions.size(); ++i) {
        if (!starts_blank(plan.regions[i])) {
            continue;
        }
        const DeviceSpan<char> memory = regions.memory(i).value();
        const std::string mark = mark_for(plan.regions[i].layout.element);
        Marked& marked = marked_.emplace_back(Marked{i, device_.allocate<char>(memory.size()), 0});
        for_each_piece(device_, memory, mark.size(), [&](std::size_t offset, std::string& piece) {
            with_mark_as_word(mark, [&](auto word) {
                marked.lookalikes += count_marks(piece, word);
                mark_zeros(piece, word);
            });
            device_.upload(std::span<const char>{piece}, marked.start.view(offset, piece.size()));
        });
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
        const std::string mark = mark_for(region.layout.element);
        Layout values = region.layout;
        values.element = {detail::Kind::bytes, 1};
        Unwritten& found = all.emplace_back(Unwritten{region.name, 0, values.count()});
        for_each_piece(device_, regions_->memory(marked.region).value(), mark.size(),
                       [&](std::size_t offset, std::string_view piece) {
                           const std::size_t earlier = found.count;
                           with_mark_as_word(
                               mark, [&](auto word) { found.count += count_marks(piece, word); });
                           if (earlier == 0 && found.count != 0 && marked.lookalikes == 0) {
                               std::size_t at = 0;
                               while (piece.substr(at, mark.size()) != mark) {
                                   at += mark.size();
                               }
                               found.first = values.place_of((offset + at) / mark.size());
                           }
                       });
        found.count -= std::min(found.count, marked.lookalikes);
    }
    return all;
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace gantry::workbench
