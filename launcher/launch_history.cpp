#include "launcher/launch_history.hpp"

#include "ptx/abi/block_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace gantry::detail {
namespace {

std::string dimensions_text(unsigned x, unsigned y, unsigned z) {
    return y == 1 && z == 1 ? std::to_string(x) : fmt::format("({}, {}, {})", x, y, z);
}

}  // namespace

std::string launch_text(const Launched& launched, const LaunchNote& note,
                        std::span<const std::byte> block) {
    const std::string stream =
        note.stream == nullptr ? "" : fmt::format(" on stream {}", fmt::ptr(note.stream));
    if (!launched.signature) {
        return launched.name + stream;
    }
    return fmt::format("{}<<<{}, {}{}>>>({}){}", launched.name,
                       dimensions_text(note.grid_x, note.grid_yz[0], note.grid_yz[1]),
                       dimensions_text(note.block[0], note.block[1], note.block[2]),
                       note.shared_bytes == 0 ? "" : fmt::format(", {}", note.shared_bytes),
                       arguments_text(*launched.signature, block), stream);
}

std::uint64_t LaunchHistory::enrol(Launched launched) {
    const std::scoped_lock lock{mutex_};
    enrolled_.emplace(++last_entry_, std::move(launched));
    return last_entry_;
}

void LaunchHistory::retire(std::uint64_t entry) noexcept {
    const std::scoped_lock lock{mutex_};
    retired_.insert(enrolled_.extract(entry));
    std::erase_if(retired_, [this](const auto& retired) {
        static_assert(offsetof(LaunchNote, entry) == 0);
        return std::ranges::none_of(
            slots_, [&](const Slot& slot) { return slot.note[0] == retired.first; });
    });
}

std::optional<LaunchHistory::Copy> LaunchHistory::copy_of(std::uint64_t ticket) const noexcept {
    const Slot& slot = slots_.at(ticket % length);
    if (slot.ticket != ticket) {
        return std::nullopt;
    }
    std::array<std::uint64_t, note_words> note{};
    std::array<std::uint64_t, block_words> block{};
    std::ranges::copy(slot.note, note.begin());
    std::ranges::copy(slot.block, block.begin());
    if (slot.ticket != ticket) {
        return std::nullopt;
    }
    return Copy{std::bit_cast<LaunchNote>(note), block};
}

std::vector<std::string> LaunchHistory::lines() const {
    std::vector<std::pair<Launched, Copy>> launches;
    {
        const std::scoped_lock lock{mutex_};
        const std::uint64_t last = last_ticket_;
        for (std::uint64_t ticket = last - std::min(last, length) + 1; ticket <= last; ++ticket) {
            const auto copy = copy_of(ticket);
            for (const auto* known : {&enrolled_, &retired_}) {
                if (copy && known->contains(copy->note.entry)) {
                    launches.emplace_back(known->at(copy->note.entry), *copy);
                }
            }
        }
    }

    // The names of parameters may take a compile, so the lock is not held for this.
    std::vector<std::string> lines;
    std::string previous;
    std::size_t repeats = 0;
    for (const auto& [launched, copy] : launches) {
        const auto kept = std::as_bytes(std::span{copy.block});
        const std::string text =
            launch_text(launched, copy.note,
                        kept.first(std::min<std::size_t>(copy.note.param_bytes, kept.size())));
        if (text == previous) {
            lines.back() = fmt::format("{}, {} times", text, ++repeats);
        } else {
            lines.push_back(previous = text);
            repeats = 1;
        }
    }
    return lines;
}

}  // namespace gantry::detail
