#pragma once

#include "tools/workbench/plan/plan.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gantry/value.hpp>

/// The arguments of `gantry run` as they are written, before they meet a kernel.
namespace gantry::workbench {

/// `alpha=2`, `box.sides[1]=3`, or with no name just the value.
struct Assignment {
    std::string name{};
    std::string path{};  ///< `.sides[1]`
    std::string value{};
};

Assignment parse_assignment(std::string_view word);

struct BufferWord {
    std::string text;  ///< all of it
    Fill fill{Fill::zeros};
    bool is_output{false};
    ArrayName file{};
    std::vector<std::size_t> shape{};
    std::optional<NumberFormat> element{};
};

/// Nothing if it is not a buffer.
std::optional<BufferWord> parse_buffer(std::string_view text);

/// The part of a buffer's word that is its count, which is empty for one from a file. Nothing if it
/// is not a buffer.
std::optional<std::string_view> count_in_buffer(std::string_view text);

/// Of `{1, {2, 3}}`, whose inner braces are only for the eye. `{}` has none.
std::vector<std::string> items_in_braces(std::string_view text);

/// Splits at the commas that are in no brackets, and trims spaces.
std::vector<std::string> split_list(std::string_view text, std::string_view brackets);

/// `f32:2`, `ptr:0x1000`, `hex:0a0b`, or a bare number, which takes its parameter's type.
Value parse_scalar(std::string_view text);

}  // namespace gantry::workbench
