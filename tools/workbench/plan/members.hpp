#pragma once

#include "tools/workbench/plan/buffers.hpp"

#include <gantry/value.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace gantry::workbench {

/// A parameter or variable, or a member or element of one.
struct Target {
    const detail::Type* type;
    std::size_t offset;
    std::size_t size;
    std::string name;  ///< `box.sides[1]`
};

/// Follows a path such as `.sides[1]`.
Target part_of(Target whole, std::string_view path, const Refuse& refuse);

/// Adds buffers to a plan, each with a seed of its own.
class BufferMaker {
public:
    BufferMaker(Plan& plan, std::uint64_t seed) noexcept : plan_{&plan}, seed_{seed} {}

    /// For the pointer at `target`.
    Link add(const BufferWord& word, const Target& target, const Refuse& refuse);

    /// What `target` itself is to hold. It is not added.
    [[nodiscard]] Region contents_of(const BufferWord& word, const Target& target,
                                     const Refuse& refuse);

private:
    Plan* plan_;
    std::uint64_t seed_;
    std::size_t made_{0};
};

/// The bytes of a struct or any other value, as they are put together from words.
class ValueBuilder {
public:
    ValueBuilder(Target whole, BufferMaker& buffers, Refuse refuse);

    /// A number, a buffer, or values in braces. `{}` is all zeros.
    void set(const Target& part, const std::string& word);

    /// Refuses if a member has not been set.
    [[nodiscard]] Contents finish();

private:
    void set_one(const Target& part, const std::string& word);
    void set_scalar(const Target& part, const std::string& word, std::span<char> place) const;
    [[nodiscard]] std::span<char> claim(const Target& part);
    [[nodiscard]] Refuse refusal_for(const Target& part) const;

    Target whole_;
    BufferMaker* buffers_;
    Refuse refuse_;
    Contents value_{Fill::bytes};
    std::vector<bool> is_set_;
};

/// As `parse_scalar`, but of pointers it takes only `null` and `ptr:0`.
Value scalar_for_launch(const std::string& word, const Refuse& refuse);

}  // namespace gantry::workbench
