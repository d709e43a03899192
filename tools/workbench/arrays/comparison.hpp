#pragma once

#include "tools/workbench/arrays/array.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::workbench {

/// A value is right within `absolute + relative * |expected|`. What is left out follows its type,
/// and an integer must be equal.
struct Tolerances {
    std::optional<double> relative{};
    std::optional<double> absolute{};
};

struct Difference {
    std::string place{};
    std::string value{};
    std::string expected{};
    double error{0};  ///< infinite where one of them is not a number
};

struct Comparison {
    std::string name{};
    std::string against{};
    double relative{0};
    double absolute{0};
    std::size_t count{0};
    std::size_t wrong{0};
    std::optional<Difference> first{};
    std::optional<Difference> worst{};  ///< the largest error among the wrong ones
};

/// "C differs from c.npy in 2 of 10 values", and a line each for the first and the worst.
std::string difference_text(const Comparison& comparison);

/// The numbers at one offset of each element.
struct Column {
    std::size_t offset{0};
    NumberFormat own{};
    NumberFormat reference{};
    double relative{0};
    double absolute{0};
};

/// An array of numbers has one, and an array of structs has one for each member.
struct Columns {
    std::size_t stride;
    std::size_t reference_stride;
    std::vector<Column> all;
};

/// Takes an array and a reference in pieces, in any order. A NaN equals a NaN.
class Comparer {
public:
    /// Structs are compared by their members, if the layout has those.
    Comparer(Layout layout, NumberFormat reference, const Tolerances& tolerances);

    [[nodiscard]] const Columns& columns() const noexcept { return columns_; }

    /// `offset` is that of `values`. Both have the same number of whole strides.
    void add(std::size_t offset, std::string_view values, std::string_view expected);

    /// For values that another has compared, among which are neither the first nor the worst.
    void count_wrong(std::size_t count) noexcept { result_.wrong += count; }

    [[nodiscard]] bool has_found_any() const noexcept { return result_.first.has_value(); }

    [[nodiscard]] Comparison result(std::string name, std::string against) const;

private:
    /// The numbers of one column, end to end. `offset` is that of the first in the array.
    void add_few(const Column& column, std::size_t offset, std::string_view values,
                 std::string_view expected);

    Layout layout_;
    Columns columns_;
    Comparison result_;
    std::size_t first_offset_{SIZE_MAX};
    std::vector<long double> values_;
    std::vector<long double> expected_;
};

}  // namespace gantry::workbench
