#pragma once

#include <gantry/detail/native.hpp>
#include <gantry/signature.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gantry::detail {

/// A kernel, or a graph, which has no signature.
struct Launched {
    std::string name;
    std::optional<Signature> signature{};
};

/// One launch, but for its arguments. The driver's limits let each number fit.
struct LaunchNote {
    std::uint64_t entry{0};  ///< from `LaunchHistory::enrol`
    CUstream_st* stream{nullptr};
    std::uint32_t grid_x{0};
    std::array<std::uint16_t, 2> grid_yz{};
    std::array<std::uint16_t, 3> block{};
    std::uint16_t param_bytes{0};
    std::uint32_t shared_bytes{0};
};

/// "vadd<<<4, 256>>>(A = 0x1000, a = 2) on stream 0x5000".
std::string launch_text(const Launched& launched, const LaunchNote& note,
                        std::span<const std::byte> block);

/// A context's last launches. Adding one takes no lock and allocates nothing, and text is made only
/// when it is asked for.
class LaunchHistory {
public:
    [[nodiscard]] std::uint64_t enrol(Launched launched);

    /// It is forgotten once its launches are.
    void retire(std::uint64_t entry) noexcept;

    void add(const LaunchNote& note, std::span<const std::byte> block) noexcept;

    /// Oldest first, with a run of equal launches on one line.
    [[nodiscard]] std::vector<std::string> lines() const;

private:
    static constexpr std::size_t length = 16;
    static constexpr std::size_t note_words = sizeof(LaunchNote) / 8;
    static constexpr std::size_t block_words = 26;

    /// A reader takes the words only if the ticket is the same before and after.
    struct alignas(64) Slot {
        std::atomic<std::uint64_t> ticket{0};
        std::array<std::atomic<std::uint64_t>, note_words> note{};
        std::array<std::atomic<std::uint64_t>, block_words> block{};
    };

    struct Copy {
        LaunchNote note;
        std::array<std::uint64_t, block_words> block;
    };

    [[nodiscard]] std::optional<Copy> copy_of(std::uint64_t ticket) const noexcept;

    std::array<Slot, length> slots_{};
    std::atomic<std::uint64_t> last_ticket_{0};

    mutable std::mutex mutex_;  ///< for the rest
    std::map<std::uint64_t, Launched> enrolled_;
    std::map<std::uint64_t, Launched> retired_;
    std::uint64_t last_entry_{0};
};

// NOLINTBEGIN(*-constant-array-index): each index is bounded, and a launch cannot pay for checks
inline void LaunchHistory::add(const LaunchNote& note, std::span<const std::byte> block) noexcept {
    constexpr auto release = std::memory_order_release;
    const std::uint64_t ticket = last_ticket_.fetch_add(1, std::memory_order_relaxed) + 1;
    Slot& slot = slots_[ticket % length];
    slot.ticket.store(0, std::memory_order_relaxed);
    const auto words = std::bit_cast<std::array<std::uint64_t, note_words>>(note);
    for (std::size_t i = 0; i < note_words; ++i) {
        slot.note[i].store(words[i], release);
    }
    const std::size_t whole = std::min(block.size() / 8, block_words);
#pragma GCC unroll 1
    for (std::size_t i = 0; i < whole; ++i) {
        std::uint64_t word = 0;
        std::memcpy(&word, &block[8 * i], 8);
        slot.block[i].store(word, release);
    }
    if (whole < block_words) {
        std::uint64_t rest = 0;
#pragma GCC unroll 1
        for (std::size_t i = block.size(); i > 8 * whole; --i) {
            rest = (rest << 8U) | std::to_integer<std::uint64_t>(block[i - 1]);
        }
        slot.block[whole].store(rest, release);
    }
    slot.ticket.store(ticket, release);
}
// NOLINTEND(*-constant-array-index)

/// A place in a history, for as long as this lives.
class HistoryEntry {
public:
    HistoryEntry(LaunchHistory& history, Launched launched)
        : history_{&history}, launched_{launched}, number_{history.enrol(std::move(launched))} {}
    HistoryEntry(const HistoryEntry&) = delete;
    HistoryEntry(HistoryEntry&&) = delete;
    HistoryEntry& operator=(const HistoryEntry&) = delete;
    HistoryEntry& operator=(HistoryEntry&&) = delete;
    ~HistoryEntry() { history_->retire(number_); }

    [[nodiscard]] LaunchHistory& history() const noexcept { return *history_; }
    [[nodiscard]] const Launched& launched() const noexcept { return launched_; }
    [[nodiscard]] std::uint64_t number() const noexcept { return number_; }

private:
    LaunchHistory* history_;
    Launched launched_;
    std::uint64_t number_;
};

}  // namespace gantry::detail
