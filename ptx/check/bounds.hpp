#pragma once

#include "ptx/bounds/footprint.hpp"
#include "ptx/check/finding.hpp"
#include "ptx/check/known_memory.hpp"
#include "ptx/check/packing.hpp"
#include "ptx/check/shape.hpp"

#include <gantry/signature.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Holds what a kernel reads and writes against the memory that a launch gives it.
namespace gantry::detail {

/// A kernel's footprint, and which argument is behind each of its bases. It never changes, and any
/// number of threads may use it at once.
class KernelBounds {
public:
    /// What a launch needs of a `Base`, in little room.
    struct BaseSource {
        Base::Kind kind{};
        bool is_argument{false};  ///< a whole parameter, and no member of one
        bool is_written{false};
        std::uint16_t argument{0};
        Reach own{};  ///< of a variable or a static shared array
    };

    /// Analyses the kernel, if its code has PTX.
    explicit KernelBounds(const Signature& signature);

    /// False if there is no PTX, or nothing could be learned from it.
    [[nodiscard]] bool is_known() const noexcept { return footprint_.has_value(); }

    /// Only if it is known.
    [[nodiscard]] const Footprint& footprint() const noexcept {
        return *footprint_;  // NOLINT(bugprone-unchecked-optional-access)
    }

    /// The footprint's, or none if it is not known.
    [[nodiscard]] std::span<const Base> bases() const noexcept {
        return footprint_ ? footprint_->bases() : std::span<const Base>{};
    }

    /// One for each of the bases.
    [[nodiscard]] std::span<const BaseSource> sources() const noexcept {
        return {sources_.data(), count_};
    }

    [[nodiscard]] bool uses_handles() const noexcept { return uses_handles_; }

    /// As `Footprint::why_unknown`.
    [[nodiscard]] std::string_view why_unknown() const noexcept { return why_unknown_; }

    [[nodiscard]] const Signature& signature() const noexcept { return signature_; }

private:
    std::optional<Footprint> footprint_;
    bool uses_handles_{false};
    std::size_t count_{0};
    std::array<BaseSource, Footprint::max_bases> sources_{};
    std::string why_unknown_;
    Signature signature_;
};

/// For a shape that is within its limits, and not empty.
inline LaunchValues values_of(std::span<const std::byte> block, const LaunchShape& shape) noexcept {
    const auto narrow = [](const Extent& extent) {
        return std::array{static_cast<std::uint32_t>(extent[0]),
                          static_cast<std::uint32_t>(extent[1]),
                          static_cast<std::uint32_t>(extent[2])};
    };
    return {block.data(), narrow(shape.grid), narrow(shape.block),
            static_cast<std::uint32_t>(shape.shared_bytes)};
}

// NOLINTBEGIN(*-avoid-const-or-ref-data-members)
/// A launch whose arguments, block and shape are right.
struct BoundedLaunch {
    const PackedArguments& packed;
    LaunchValues values;
    const KnownMemory* memory;  ///< with none, no allocation is known
    const NotedAllocations& noted;
};
// NOLINTEND(*-avoid-const-or-ref-data-members)

/// Adds a finding for each wrong texture, and each base that has a witness. The kernel's accesses
/// must be known.
void check_bounds(Findings& findings, const KernelBounds& bounds,
                  const BoundedLaunch& launch) noexcept;

/// A quick test, which most right launches pass, that no data can take the kernel outside any base.
/// It goes by the block alone, and needs `launch.memory`.
bool is_plainly_proved(const KernelBounds& bounds, const BoundedLaunch& launch);

/// The same for one base, with a short search.
bool prove_base(const KernelBounds& bounds, std::size_t base, const BoundedLaunch& launch);

struct BaseVerdict {
    bool is_inside{false};
    OverrunRef overrun{};
    std::string_view why_unknown{};  ///< with neither
};

/// The whole verdict on one base, for a user who asks.
BaseVerdict judge_base(const KernelBounds& bounds, std::size_t base, const BoundedLaunch& launch);

}  // namespace gantry::detail
