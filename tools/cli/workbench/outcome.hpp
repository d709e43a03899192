#pragma once

#include "tools/cli/json_output.hpp"
#include "tools/workbench/plan/build.hpp"
#include "tools/workbench/plan/sizes.hpp"
#include "tools/workbench/run/runner.hpp"

#include <gantry/dry_run.hpp>

#include <optional>
#include <string>

/// What `run` and `replay` print.
namespace gantry::cli {

struct RunReport {
    const workbench::Build* build;
    const workbench::Plan* plan;
    std::string gpu;  ///< empty for a dry run
    workbench::Outcome outcome;
    std::optional<detail::KernelTimes> last_times{};  ///< under --watch
    bool is_for_any_gpu{false};
    std::vector<BoundsVerdict> bounds{};
    workbench::Size size{};
};

/// But for its first line, which comes before what the kernel prints.
void print_run_text(const RunReport& report);

/// For a command with several sizes: the head of a table, and then a row for each.
void print_run_head(const workbench::Size& size);
void print_run_row(const RunReport& report);

Json run_json(const RunReport& report);

/// The block of a dry run, in which the buffers have made-up addresses.
std::vector<std::byte> dry_block(const RunReport& report);

}  // namespace gantry::cli
