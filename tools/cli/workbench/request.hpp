#pragma once

#include "tools/cli/input.hpp"
#include "tools/program/program.hpp"
#include "tools/workbench/tune/tuner.hpp"

#include <optional>
#include <string>
#include <vector>

/// The command line of `run`, `replay` and `tune`, and the code and the GPU that it names.
namespace gantry::cli {

/// The flags of `run`, `replay` and `tune`, as they were typed.
struct WorkRequest {
    ExitStatus (*action)(const WorkRequest&){nullptr};

    std::string file;
    std::string kernel;
    workbench::PlanWords words;
    workbench::ShapeWords shape;
    std::vector<std::string> sizes;
    std::string reference;
    workbench::ShapeWords reference_shape;
    workbench::Tolerances tolerances;
    workbench::TimingOptions timing;
    CompileFlags flags;
    std::optional<int> device;
    std::optional<double> timeout;
    bool is_dry{false};
    bool json{false};

    bool watches{false};

    bool needs_capture{false};
    std::string source;
    bool nulls_lost_pointers{false};

    workbench::SpaceWords space;
    workbench::TuneOptions tuning;
    std::vector<std::string> merged;
    std::string html;
    std::string csv;
};

/// For a kernel that others are waiting behind.
inline constexpr double usual_timeout = 10;

ExitStatus run_kernel(const WorkRequest& request);
ExitStatus tune_kernel(const WorkRequest& request);

/// `--device`, or else that of the rank. Only a dry run does without.
std::optional<detail::DeviceInfo> gpu_for(const WorkRequest& request, const workbench::Rank& rank);

/// It compiles nothing. Its options lack the kernel's instance.
workbench::Subject open_subject(const WorkRequest& request,
                                const std::optional<detail::DeviceInfo>& gpu);

/// The files that the command line names for code. That of the kernel itself is the last.
std::vector<std::string> code_files(const WorkRequest& request);

}  // namespace gantry::cli
