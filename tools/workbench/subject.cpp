#include "tools/workbench/subject.hpp"

#include "launcher/replay/take_capture.hpp"
#include "ptx/image/read.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/log.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/arrays/archive.hpp"
#include "tools/workbench/output_file.hpp"
#include "tools/workbench/plan/shape.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace gantry::workbench {

namespace {

/// A capture holds a cubin without its PTX. If its source gives the same cubin here, that PTX is
/// the one.
std::optional<Signature> rebuilt_from(const std::optional<detail::CapturedSource>& source,
                                      CompileOptions options, const Build& build) {
    if (!source || build.image.cubin().empty()) {
        return std::nullopt;
    }
    try {
        options.arch = build.image.arch();
        const Image image = compile(detail::source_in_file(source->code, source->name), options);
        if (std::ranges::equal(image.cubin(), std::as_bytes(std::span{build.code}))) {
            return image.kernel(build.signature.symbol());
        }
    } catch (const Error& error) {
        detail::log_debug("the capture's bounds are unknown: {}", error.what());
    }
    return std::nullopt;
}

using MemberName = std::pair<std::filesystem::path, std::string>;

/// An archive is updated, and so may be an input too. Its members follow the rule for files.
void check_members(const Plan& plan) {
    std::set<MemberName> read;
    for (const Region& region : plan.regions) {
        for (const Contents* contents : {region.output.empty() ? &region.start : nullptr,
                                         region.expected ? &*region.expected : nullptr}) {
            if (contents != nullptr && !contents->file.member.empty()) {
                read.emplace(detail::real_path(contents->file.path), contents->file.member);
            }
        }
    }
    std::set<MemberName> written;
    for (const Region& region : plan.regions) {
        if (region.output.empty() || region.output_member.empty()) {
            continue;
        }
        const MemberName name{detail::real_path(region.output), region.output_member};
        if (read.contains(name) || !written.insert(name).second) {
            detail::fail(ErrorCode::bad_request, "the output {}:{} is also {}", region.output,
                         detail::printable(region.output_member),
                         read.contains(name) ? "an input" : "another output");
        }
        check_can_add(region.output, region.output_member, region.layout);
    }
}

}  // namespace

Build Subject::precompiled(std::string_view name) const {
    Build build = build_from(image.value(), name);  // NOLINT(bugprone-unchecked-optional-access)
    if (capture) {
        build.rebuilt = rebuilt_from(capture->launch.source, options, build);
    }
    return build;
}

Plan Subject::plan_for(const Build& build, const PlanWords& resolved) const {
    Plan plan = capture ? capture->plan : plan_from_words(resolved, build);
    plan.tolerances = tolerances;
    check_fits(plan, build);
    // GANTRY_CAPTURE may still be set from the run that made the capture.
    if (const auto path = detail::capture_path_for(build.signature); path && capture) {
        detail::check_outputs(std::array{Output{*path, Content::capture}},
                              {&capture->image.name(), 1});
    }
    return plan;
}

Shape Subject::shape_for(const Plan& plan, const Build& build) const {
    if (!capture) {
        return usual_shape(plan, build);
    }
    return {.geometry = capture->launch.geometry, .has_block = true, .keeps_threads = true};
}

detail::DeviceInfo Subject::device_for(const Build& build) const {
    const auto arch = is_for_any_gpu ? std::nullopt : detail::parse_arch(build.image.arch());
    const bool runs_here = gpu && (!arch || (arch->is_virtual ? ptx_runs_on(*arch, gpu->arch)
                                                              : cubin_runs_on(*arch, gpu->arch)));
    return runs_here ? *gpu : any_gpu_for(arch);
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

bool is_input_too(const Plan& plan, const std::string& output) {
    return std::ranges::any_of(inputs_of(plan), [&](const std::string& input) {
        std::error_code absent;
        return std::filesystem::equivalent(input, output, absent);
    });
}

void check_zipped_inputs(const Plan& plan) {
    for (const Region& region : plan.regions) {
        for (const Contents& contents : {region.start, region.expected.value_or(Contents{})}) {
            if (contents.file.zipped) {
                read_array(contents.file, [](std::size_t /*at*/, std::string_view /*piece*/) {});
            }
        }
    }
}

void check_outputs(const Plan& plan, std::vector<std::string> code) {
    Plan others = plan;
    std::vector<Output> outputs;
    std::set<std::filesystem::path> archives;
    for (Region& region : others.regions) {
        if (!region.output.empty()) {
            if (region.output_member.empty() ||
                archives.insert(detail::real_path(region.output)).second) {
                outputs.push_back(output_of(region));
            }
            region.start.file.path.clear();
        }
    }
    std::ranges::copy_if(
        inputs_of(others), std::back_inserter(code),
        [&](const std::string& input) { return !archives.contains(detail::real_path(input)); });
    check_can_write(outputs, code);
    check_members(plan);
}

}  // namespace gantry::workbench
