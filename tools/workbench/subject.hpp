#pragma once

#include "launcher/driver/device_info.hpp"
#include "tools/workbench/plan/from_words.hpp"
#include "tools/workbench/plan/plan.hpp"
#include "tools/workbench/plan/shape.hpp"

#include <gantry/compile.hpp>

#include <optional>
#include <string>
#include <vector>

namespace gantry::workbench {

struct ReferenceKernel {
    std::optional<Source> source{};
    std::optional<Image> image{};  ///< in place of a source
    std::string kernel{};
    ShapeWords shape{};
};

/// What is to be run: code, a kernel in it, and where its arguments come from.
struct Subject {
    std::optional<Source> source{};
    CompileOptions options{};
    std::optional<Image> image{};  ///< in place of a source
    std::string kernel{};

    std::optional<OpenCapture> capture{};
    PlanWords words{};  ///< in place of a capture
    Tolerances tolerances{};
    std::optional<ReferenceKernel> reference{};

    std::optional<detail::DeviceInfo> gpu{};
    bool is_for_any_gpu{false};  ///< with none, and no word from the user on the architecture

    /// For one with no source.
    [[nodiscard]] Build precompiled(std::string_view name) const;

    /// Checks the arguments against the build. `resolved` are the words with their values.
    [[nodiscard]] Plan plan_for(const Build& build, const PlanWords& resolved) const;

    /// What the flags for a grid and a block start from.
    [[nodiscard]] Shape shape_for(const Plan& plan, const Build& build) const;

    /// Whose limits hold: the GPU's if it runs the build, and otherwise its architecture's.
    [[nodiscard]] detail::DeviceInfo device_for(const Build& build) const;
};

/// The files that a plan reads.
std::vector<std::string> inputs_of(const Plan& plan);

/// Whether an output is also a file that it reads.
bool is_input_too(const Plan& plan, const std::string& output);

/// Reads each member of an .npz archive that the plan uses, since only that shows its damage.
void check_zipped_inputs(const Plan& plan);

/// Refuses an output that cannot be written, or may not. `code` is the files that the kernel came
/// from.
void check_outputs(const Plan& plan, std::vector<std::string> code);

}  // namespace gantry::workbench
