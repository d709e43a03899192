#pragma once

#include "tools/workbench/plan/sizes.hpp"
#include "tools/workbench/run/runner.hpp"
#include "tools/workbench/subject.hpp"

/// The plain kernel of `--expect-kernel`, whose outputs are what another kernel's should be.
namespace gantry::workbench {

/// For a subject that has one. `options` are those of the kernel that it is held against.
Build build_reference(const Subject& subject, const CompileOptions& options);

/// Checks its parameters, its launch and its bounds against the plan. Unless its own flags say
/// otherwise, it gets a thread for each element of `cover`, or of the largest buffer.
Trial reference_trial(const Subject& subject, const Build& build, const Plan& plan,
                      const Constants& constants, const std::optional<Extent>& cover);

/// Throws unless the outcome is right.
void check_reference_ran(const Trial& trial, const Outcome& outcome);

}  // namespace gantry::workbench
