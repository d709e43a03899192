#pragma once

#include "tools/workbench/plan/expression.hpp"
#include "tools/workbench/plan/from_words.hpp"

#include <gantry/compile.hpp>

#include <span>
#include <string>
#include <vector>

/// The sizes of `--size`, and the expressions over them and the macros in a command's arguments.
namespace gantry::workbench {

/// One value for each name. They are no macros, but expressions use them alike.
using Size = std::vector<Define>;

struct Sizes {
    /// From `N=1,2,4`, `ROWS,COLS=8x16,32x64`, or an expression for the problem size.
    explicit Sizes(std::span<const std::string> words);

    std::vector<Size> all{{}};  ///< every combination, with the last flag changing fastest
    std::string problem_size;   ///< empty if none is given
};

/// `ROWS=8 COLS=16`.
std::string size_text(const Size& size);

/// What the names in expressions stand for.
struct Constants {
    /// Throws if a size has the name of a macro.
    explicit Constants(const std::vector<Define>& defines, const Size& size = {});

    Scope scope;
    std::vector<Term> values;
};

/// With a number in place of each expression, and of each `{NAME}` in the name of a file.
PlanWords with_values(PlanWords words, const Constants& constants);

/// `1,2,4`, `1..8`, `32..256+32` or `32..1024*2`, of which no two may be the same.
std::vector<std::string> values_in(std::string_view list, std::string_view name);

}  // namespace gantry::workbench
