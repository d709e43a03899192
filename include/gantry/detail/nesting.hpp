#pragma once

namespace gantry::detail {

/// Where a type was met, on the way from an argument or parameter through members and pointers. A
/// member is at the odd number after its struct's, and what it points at is at the next even one.
enum class Nesting : unsigned char {
    argument = 0,     ///< or what it points at
    far_pointee = 10  ///< behind a fifth member; its own are not read, which ends every cycle
};

constexpr Nesting nesting_of_members(Nesting nesting) noexcept {
    return static_cast<Nesting>(static_cast<unsigned>(nesting) | 1U);
}

constexpr Nesting nesting_of_pointee(Nesting nesting) noexcept {
    return static_cast<Nesting>((static_cast<unsigned>(nesting) + 1) & ~1U);
}

}  // namespace gantry::detail
