#include "tools/workbench/subject.hpp"

#include "ptx/host/fail.hpp"
#include "tools/workbench/output_file.hpp"

#include <set>

namespace gantry::workbench {

Build Subject::precompiled(std::string_view name) const {
    return build_from(image.value(), name);  // NOLINT(bugprone-unchecked-optional-access)
}

Plan Subject::plan_for(const Build& build) const {
    Plan plan = capture ? capture->plan : plan_from_words(words, build);
    plan.tolerances = tolerances;
    check_fits(plan, build);
    return plan;
}

Shape Subject::shape_for(const Plan& plan) const {
    if (!capture) {
        return usual_shape(plan);
    }
    return {.geometry = capture->launch.geometry, .has_block = true, .keeps_threads = true};
}

std::vector<std::string> inputs_of(const Plan& plan) {
    std::set<std::string> paths;
    for (const Region& region : plan.regions) {
        paths.insert(region.start.file.path);
        paths.insert(region.expected ? region.expected->file.path : "");
    }
    paths.erase("");
    return {paths.begin(), paths.end()};
}

void check_outputs(const std::vector<std::string>& outputs,
                   const std::vector<std::string>& inputs) {
    std::set<std::filesystem::path> read;
    std::ranges::transform(inputs, std::inserter(read, read.end()), real_path);
    std::set<std::filesystem::path> written;
    for (const std::string& output : outputs) {
        if (read.contains(real_path(output))) {
            detail::fail(ErrorCode::bad_request, "the output {} is also an input", output);
        }
        if (!written.insert(real_path(output)).second) {
            detail::fail(ErrorCode::bad_request, "{} is given for two outputs", output);
        }
        check_can_write(output);
    }
}

void check_outputs(const Plan& plan, std::vector<std::string> code) {
    Plan others = plan;
    std::vector<std::string> outputs;
    for (Region& region : others.regions) {
        if (!region.output.empty()) {
            outputs.push_back(region.output);
            region.start.file.path.clear();
        }
    }
    std::ranges::copy(inputs_of(others), std::back_inserter(code));
    check_outputs(outputs, code);
}

}  // namespace gantry::workbench
