#pragma once

#include <gantry/detail/argument_type.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What a kernel reads and writes, worked out from its PTX with no GPU. docs/architecture.md tells
/// how the files of this folder do it.
namespace gantry::detail {

/// What a kernel counts addresses from.
struct Base {
    enum class Kind : unsigned char { parameter, variable, static_shared, dynamic_shared };

    Kind kind{};
    std::size_t offset{0};  ///< of a pointer, in the parameter block
    std::string symbol{};   ///< of a variable or a shared array
    std::size_t size{0};    ///< of a variable or a static shared array
    bool is_read{false};    ///< by some launch
    bool is_written{false};
    std::string_view why_unknown{};  ///< why no launch may be proved inside; empty if one may
};

/// All that addresses can depend on before a kernel runs. No number of the shape is zero.
struct LaunchValues {
    const std::byte* block;  ///< the whole parameter block
    std::array<std::uint32_t, 3> grid;
    std::array<std::uint32_t, 3> threads;
    std::uint32_t shared_bytes;
};

/// Bytes, counted from a base. There are none if `begin >= end`.
struct Reach {
    std::int64_t begin;
    std::int64_t end;

    [[nodiscard]] bool is_empty() const noexcept { return begin >= end; }
    [[nodiscard]] bool is_within(const Reach& other) const noexcept {
        return is_empty() || (begin >= other.begin && end <= other.end);
    }
};

inline constexpr Reach unbounded_reach{std::numeric_limits<std::int64_t>::min(),
                                       std::numeric_limits<std::int64_t>::max()};

/// What a launch gives the kernel behind one base.
struct Room {
    enum class Use : unsigned char {
        any,
        reading,
        none,  ///< null, freed or the host's: an access is wrong even if data decides its offset
    };

    Reach bytes{};
    Use use{Use::any};
};

/// An access that one thread certainly makes, and must not.
struct Witness {
    enum class Fault : unsigned char { outside, misaligned, written };
    enum class Action : unsigned char { reads, writes, updates };

    Fault fault{};
    Action action{};
    std::optional<std::int64_t> offset{};  ///< from the base; none if data decides it
    std::uint32_t bytes{0};
    std::uint32_t element_bytes{0};  ///< less than `bytes` for a vector
    std::uint32_t alignment{0};      ///< that the access needs
    std::array<std::uint32_t, 3> thread{};
    std::array<std::uint32_t, 3> block{};
    std::string file{};  ///< empty if the PTX has no line numbers
    std::uint32_t line{0};
    std::vector<std::size_t> inputs{};  ///< where the numbers that lead to it are in the block
};

struct Judgement {
    bool is_inside{false};             ///< proved, for every access that any data could cause
    std::optional<Witness> witness{};  ///< with neither, the verdict is `unknown`
};

/// Where a parameter is in the block, and what its declaration says that it is.
struct ParamPlace {
    enum class Holds : unsigned char { unknown, pointer, number };

    std::size_t offset{0};
    std::size_t size{0};
    Holds holds{Holds::unknown};
};

/// The elements from `first` to `last`, in the names of the parameters, `gridDim` and `blockDim`.
struct RangeFormula {
    std::string first;
    std::string last;
};

/// A word of the parameter block that an instruction takes for a texture or a surface.
struct HandleUse {
    std::size_t offset;
    HandleForm form;
};

class PtxProgram;

namespace bounds {
struct Analysis;
}

/// Any number of threads may use it at once.
class Footprint {
public:
    /// Further bases are left out, and so are `unknown`.
    static constexpr std::size_t max_bases = 64;

    /// `params` has a place for each parameter. A kernel that is missing from the program, is
    /// damaged or is past the limits has no bases, and `why_unknown` says so.
    Footprint(const PtxProgram& program, std::string_view symbol,
              std::span<const ParamPlace> params);
    Footprint(const Footprint&) = delete;
    Footprint(Footprint&&) = delete;
    Footprint& operator=(const Footprint&) = delete;
    Footprint& operator=(Footprint&&) = delete;
    ~Footprint();

    /// Parameters come first, in the order of the block.
    [[nodiscard]] std::span<const Base> bases() const noexcept { return bases_; }

    /// Why a pointer that is not among the bases may be used all the same. If this is empty, the
    /// kernel never touches such a pointer's memory.
    [[nodiscard]] std::string_view why_unknown() const noexcept;

    /// In order of offset. One handle may have several forms.
    [[nodiscard]] std::span<const HandleUse> handle_uses() const noexcept { return handle_uses_; }

    /// Whether some thread makes that use whatever the data. An answer of no is remembered.
    [[nodiscard]] bool is_certain(std::size_t use, const LaunchValues& launch) const;

    /// Whether it also uses handles that are not in the block, such as those in a variable.
    [[nodiscard]] bool has_other_handles() const noexcept;

    /// Up to the last byte of the parameter block that the kernel is seen to load.
    [[nodiscard]] std::size_t param_bytes_read() const noexcept;

    /// The quick check, which neither locks nor allocates. It writes a `Reach` for each base,
    /// outside of which there is no witness. That is `unbounded_reach` if it cannot tell, or if an
    /// access may be misaligned.
    void bound(const LaunchValues& launch, Reach* reaches) const noexcept;

    /// The search, for a base whose reach is not within its room, or that may be written where it
    /// must not. Its work is bounded. An answer of none is remembered, and is then given again
    /// with no lock and no allocation.
    [[nodiscard]] std::optional<Witness> find_witness(std::size_t base, const LaunchValues& launch,
                                                      const Room& room) const;

    /// As `bound`, but no data can cause an access outside these reaches. The first call is slow.
    void bound_possible(const LaunchValues& launch, Reach* reaches) const;

    /// Whether a short search proves that no data can cause a wrong access. Either answer is
    /// remembered.
    [[nodiscard]] bool proves(std::size_t base, const LaunchValues& launch, const Room& room) const;

    /// The whole verdict, for a user who asks.
    [[nodiscard]] Judgement judge(std::size_t base, const LaunchValues& launch,
                                  const Room& room) const;

    /// From the first byte that is read, or written, to the last. None if data decides them.
    [[nodiscard]] std::optional<Reach> touched(std::size_t base, const LaunchValues& launch,
                                               bool is_written) const;

    /// None if there is no short one. `name_at` names the number at an offset in the block.
    [[nodiscard]] std::optional<RangeFormula> formula(
        std::size_t base, std::size_t element_bytes,
        const std::function<std::string(std::size_t)>& name_at) const;

private:
    std::vector<Base> bases_;
    std::vector<HandleUse> handle_uses_;
    std::unique_ptr<const bounds::Analysis> analysis_;
};

}  // namespace gantry::detail
