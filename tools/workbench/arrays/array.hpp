#pragma once

#include "ptx/signature/numbers.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::workbench {

inline constexpr std::size_t max_array_bytes = std::size_t{1} << 48U;
inline constexpr std::size_t max_dimensions = 64;

using detail::NumberFormat;

/// A number in a kernel's struct, or bytes about which no more is known.
struct StructMember {
    std::string path{};  ///< `position.x`
    std::size_t offset{0};
    NumberFormat format{};
};

struct StructLayout {
    std::size_t bytes{0};
    std::vector<StructMember> members{};
};

/// The element of one of NumPy's structured arrays.
struct Record {
    /// Numbers that lie end to end.
    struct Field {
        std::string path{};
        std::size_t offset{0};
        NumberFormat format{};
        std::size_t count{1};
        bool is_big_endian{false};
    };

    struct Move {
        std::size_t in_record{0};
        std::size_t in_struct{0};
        std::size_t size{0};
        bool is_big_endian{false};
    };

    std::string descr{};  ///< as the header of a .npy file has it
    std::size_t bytes{0};
    std::vector<Field> fields{};
    std::vector<Move> moves{};  ///< once it has been fitted to a kernel's struct
};

/// On the device an array is always in C order and little-endian. The rest is for its file.
struct Layout {
    NumberFormat element{};
    std::vector<std::size_t> shape{};
    bool is_typed{false};  ///< so it is not raw
    bool is_fortran{false};
    bool is_big_endian{false};
    std::optional<Record> record{};
    StructLayout of_struct{};  ///< if that is what the kernel reads

    /// Whether it has more than `max_array_bytes`, and so the next two cannot be asked.
    [[nodiscard]] bool is_too_large() const noexcept;

    [[nodiscard]] std::size_t count() const noexcept;
    [[nodiscard]] std::size_t bytes() const noexcept { return count() * element.bytes(); }

    /// `float32[3, 4]`.
    [[nodiscard]] std::string text() const;

    /// `[2, 1]`, for the unit at this byte; in a struct whose members are known, `[2].mass`.
    [[nodiscard]] std::string place_of(std::size_t offset) const;
};

// Between an array's bytes and its numbers.

/// A `long double` holds every 64-bit integer, and a `double` is quicker.
template <class Real>
void decode_values(NumberFormat format, std::string_view bytes, std::vector<Real>& values);

std::string value_text(NumberFormat format, std::string_view bytes);

/// Whether the format can hold the last of so many.
bool can_count_to(NumberFormat format, std::size_t count);

/// `offset` is that of `bytes` in the whole array, whose numbers count from 0.
void fill_iota(NumberFormat format, std::size_t offset, std::span<char> bytes);

/// Floats from 0 to 1, and integers from 0 to 99. They depend on the seed and their place alone.
void fill_random(NumberFormat format, std::uint64_t seed, std::size_t offset,
                 std::span<char> bytes);

/// The number at this place in the sequence of a seed, which is the same everywhere.
std::uint64_t random_at(std::uint64_t seed, std::uint64_t place) noexcept;

}  // namespace gantry::workbench
