#pragma once

#include "tools/cli/workbench/request.hpp"

#include <optional>
#include <string>
#include <vector>

/// From the command line to a subject.
namespace gantry::cli {

/// `--device`, or else that of the rank. Only a dry run does without.
std::optional<detail::DeviceInfo> gpu_for(const WorkRequest& request, const workbench::Rank& rank);

/// It compiles nothing. Its options lack the kernel's instance.
workbench::Subject open_subject(const WorkRequest& request,
                                const std::optional<detail::DeviceInfo>& gpu);

/// The files that the command line names for code.
std::vector<std::string> code_files(const WorkRequest& request);

}  // namespace gantry::cli
