#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace gantry {

/// The size of a grid, block or cluster in one to three dimensions. Unlike CUDA's `dim3`, it takes
/// any integer without wrapping, so a negative or huge size is refused at launch. It is a plain
/// value that threads may share.
class Dim3 {
public:
    template <std::integral X, std::integral Y = int, std::integral Z = int>
    constexpr Dim3(X x, Y y = 1, Z z = 1) noexcept : x_{widen(x)}, y_{widen(y)}, z_{widen(z)} {}

    /// From CUDA's `dim3`, or any other struct of three integers called `x`, `y` and `z`.
    template <class Other>
        requires(std::is_integral_v<decltype(Other::x)> && std::is_integral_v<decltype(Other::y)> &&
                 std::is_integral_v<decltype(Other::z)> && sizeof(Other) == 3 * sizeof(Other::x))
    constexpr Dim3(const Other& other) noexcept : Dim3{other.x, other.y, other.z} {}

    [[nodiscard]] constexpr std::int64_t x() const noexcept { return x_; }
    [[nodiscard]] constexpr std::int64_t y() const noexcept { return y_; }
    [[nodiscard]] constexpr std::int64_t z() const noexcept { return z_; }

private:
    template <std::integral T>
    static constexpr std::int64_t widen(T value) noexcept {
        static_assert(sizeof(T) <= sizeof(std::int64_t), "gantry: an extent has at most 64 bits");
        const auto wide = static_cast<std::int64_t>(value);
        return value > 0 && wide < 0 ? INT64_MAX : wide;
    }

    std::int64_t x_;
    std::int64_t y_;
    std::int64_t z_;
};

/// A position in one to three dimensions, in elements. What is left out is 0.
class Offset3 {
public:
    template <std::integral X, std::integral Y = int, std::integral Z = int>
    constexpr Offset3(X x, Y y = 0, Z z = 0) noexcept : numbers_{x, y, z} {}

    [[nodiscard]] constexpr std::int64_t x() const noexcept { return numbers_.x(); }
    [[nodiscard]] constexpr std::int64_t y() const noexcept { return numbers_.y(); }
    [[nodiscard]] constexpr std::int64_t z() const noexcept { return numbers_.z(); }

private:
    Dim3 numbers_;
};

}  // namespace gantry
