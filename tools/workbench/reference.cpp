#include "tools/workbench/reference.hpp"

#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/plan/planned_bounds.hpp"

namespace gantry::workbench {

// NOLINTBEGIN(bugprone-unchecked-optional-access): the subject has a reference
Build build_reference(const Subject& subject, const CompileOptions& options) {
    const ReferenceKernel& reference = *subject.reference;
    if (!reference.source) {
        return build_from(*reference.image, reference.kernel);
    }
    return build_from_compile(
        compile(*reference.source, detail::with_instance_of(options, reference.kernel)),
        reference.kernel);
}

Trial reference_trial(const Subject& subject, const Build& build, const Plan& plan,
                      const Constants& constants, const std::optional<Extent>& cover) {
    const ReferenceKernel& reference = *subject.reference;
    // NOLINTEND(bugprone-unchecked-optional-access)
    const std::string name = "the kernel " + detail::printable(reference.kernel);
    std::string_view advice = "; it must take the same parameters";
    try {
        check_fits(plan, build);
        advice = "; --expect-grid, --expect-block and --expect-shared give it another launch";
        Shape usual = usual_shape(plan, build);
        if (cover) {
            usual.cover = cover;
            usual.by_default.reset();
        }
        const Shape shape =
            ShapeRule{reference.shape, constants.scope}.shape(constants.values, usual);
        PlannedBounds{plan, build.signature,
                      dry_launch(plan, build.signature, shape, subject.device_for(build))}
            .check();
        return {.code = build.code,
                .code_name = build.image.name(),
                .symbol = build.signature.symbol(),
                .shape = shape,
                .timing = {.runs = 0},
                .becomes_reference = name};
    } catch (const Error& error) {
        detail::fail(error.code(), "the reference is refused{}\n{}", advice, error.what());
    }
}

void check_reference_ran(const Trial& trial, const Outcome& outcome) {
    if (outcome.verdict != Verdict::right) {
        detail::fail(ErrorCode::bad_launch, "{} cannot be the reference: {}",
                     trial.becomes_reference, outcome.message);
    }
}

}  // namespace gantry::workbench
