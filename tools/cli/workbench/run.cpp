#include "launcher/driver/device_info.hpp"
#include "launcher/tuning/compile_inputs.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/cli/workbench/outcome.hpp"
#include "tools/cli/workbench/request.hpp"
#include "tools/cli/workbench/watching.hpp"
#include "tools/program/program.hpp"
#include "tools/workbench/plan/planned_bounds.hpp"
#include "tools/workbench/plan/shape.hpp"
#include "tools/workbench/reference.hpp"
#include "tools/workbench/run/runner.hpp"

#include <map>
#include <set>

namespace gantry::cli {
namespace {

using workbench::Printing;

bool may_be_unwritten(const workbench::Plan& plan, const workbench::Outcome& outcome) {
    return std::ranges::any_of(outcome.outputs, [&](const workbench::Preview& output) {
        return output.may_have_zeros &&
               std::ranges::any_of(plan.regions, [&](const workbench::Region& region) {
                   return region.name == output.name && starts_blank(region);
               });
    });
}

void tell_of_unwritten(const workbench::Outcome& outcome) {
    for (const workbench::Unwritten& one : outcome.unwritten) {
        if (one.count != 0) {
            tell("gantry: {}\n", unwritten_text(one));
        }
    }
}

/// A command's runs, of which there is one unless it watches.
class Runs {
public:
    explicit Runs(const WorkRequest& request) : request_{&request} {
        if (request.watches) {
            files_.emplace(request);
        }
    }

    ExitStatus once() {
        const WorkRequest& request = *request_;
        const workbench::Sizes sizes{request.sizes};
        if (!sizes.problem_size.empty()) {
            detail::fail(ErrorCode::bad_request, "--size takes a name for run, as in --size N={}",
                         detail::printable(sizes.problem_size));
        }
        const workbench::Subject subject = open_subject(request, gpu());
        Code code{subject, build_of(subject)};
        if (subject.reference) {
            code.reference = build_reference(subject, subject.options);
        }
        has_many_sizes_ = sizes.all.size() > 1;
        return has_many_sizes_ ? at_each_size(code, sizes.all)
                               : at_one_size(code, sizes.all.front());
    }

    [[noreturn]] void watch(WatchedFiles& files) {
        for (;; files.wait_for_change()) {
            try {
                once();
            } catch (const Error& error) {
                if (detail::means_no_gpu(error)) {
                    throw;
                }
                tell_failure(error.what());
            }
            tell("Waiting for a change; Ctrl-C ends it.\n\n");
        }
    }

    ExitStatus all() {
        if (files_) {
            const InputFile must_be_there{code_files(*request_).back()};
            watch(*files_);
        }
        return once();
    }

private:
    struct Code {
        workbench::Subject subject;
        workbench::Build build;
        std::optional<workbench::Build> reference{};
    };

    /// Checks the arguments, and whether the outputs can be written.
    [[nodiscard]] workbench::Plan plan_at(const Code& code, const workbench::Size& size) const {
        const workbench::Subject& subject = code.subject;
        workbench::Plan plan = subject.plan_for(
            code.build,
            with_values(subject.words, workbench::Constants{subject.options.defines, size}));
        for (workbench::Region& region : plan.regions) {
            // Otherwise each run would start from the last one's results, or start the next.
            if (request_->watches &&
                (region.start.fill == workbench::Fill::file ||
                 (!region.output_member.empty() && is_input_too(plan, region.output)))) {
                region.output.clear();
            }
        }
        std::vector<std::string> files = code_files(*request_);
        for (const auto& header : detail::headers_of(code.build.image)) {
            files.push_back(header.first);
        }
        check_outputs(plan, files);
        if (request_->is_dry) {
            check_zipped_inputs(plan);
        }
        return plan;
    }

    /// Checks the launch, and unless it is refused or the run is dry, makes it. `before` is called
    /// then.
    RunReport run_plan(const Code& code, const workbench::Plan& plan, const workbench::Size& size,
                       const std::function<void(const RunReport&)>& before) {
        const auto& [subject, build, plain] = code;
        const workbench::Constants constants{subject.options.defines, size};
        const workbench::ShapeRule rule{request_->shape, constants.scope};
        const workbench::Shape shape = rule.shape(constants.values, subject.shape_for(plan, build));
        RunReport report{.build = &build,
                         .plan = &plan,
                         .gpu = "",
                         .outcome = {},
                         .is_for_any_gpu = subject.is_for_any_gpu,
                         .size = size};
        report.outcome.geometry =
            dry_launch(plan, build.signature, shape, subject.device_for(build));
        const workbench::PlannedBounds bounds{plan, build.signature_for_bounds(),
                                              report.outcome.geometry};
        report.bounds = bounds.verdicts();
        try {
            bounds.check();
        } catch (const Error& error) {
            report.outcome.verdict = detail::Verdict::out_of_bounds;
            report.outcome.message = error.what();
            return report;
        }
        const auto reference = plain
                                   ? std::optional{reference_trial(subject, *plain, plan, constants,
                                                                   rule.cover(constants.values))}
                                   : std::nullopt;
        if (no_gpu_) {
            throw Error{*no_gpu_};
        }
        const bool launches = !request_->is_dry && subject.gpu;
        report.gpu = launches ? subject.gpu->name : "";
        before(report);
        if (launches) {
            report.outcome = launched(subject.gpu->ordinal, plan, build, shape, bounds, reference);
        }
        return report;
    }

    void print_title(const workbench::Build& build, const std::string& gpu) const {
        if (!request_->json) {
            fmt::print("{} {}\n", detail::printable(build.signature.declaration()),
                       gpu.empty() ? "for " + build.image.arch() : "on " + gpu);
        }
    }

    ExitStatus at_one_size(const Code& code, const workbench::Size& size) {
        const workbench::Plan plan = plan_at(code, size);
        RunReport report = run_plan(
            code, plan, size, [&](const RunReport& ready) { print_title(code.build, ready.gpu); });
        report.last_times = last_times_;
        last_times_ = report.outcome.times ? report.outcome.times : last_times_;
        if (request_->json) {
            print_json(run_json(report));
        }
        if (report.outcome.verdict == detail::Verdict::out_of_bounds) {
            throw Error{ErrorCode::arguments_refused, report.outcome.message};
        }
        if (!request_->json) {
            print_run_text(report);
        }
        tell_of_unwritten(report.outcome);
        return report.outcome.verdict == detail::Verdict::right ? ExitStatus::done
                                                                : ExitStatus::check_failed;
    }

    /// The arguments are checked for all sizes first. An output that several of them have is
    /// written for the last.
    ExitStatus at_each_size(const Code& code, const std::vector<workbench::Size>& sizes) {
        std::map<std::pair<std::string, std::string>, const workbench::Size*> last_writers;
        for (const workbench::Size& size : sizes) {
            for (const workbench::Region& region : plan_at(code, size).regions) {
                last_writers[{region.output, region.output_member}] = &size;
            }
        }
        if (no_gpu_) {
            throw Error{*no_gpu_};
        }
        print_title(code.build,
                    request_->is_dry || !code.subject.gpu ? "" : code.subject.gpu->name);
        if (!request_->json) {
            print_run_head(sizes.front());
        }
        ExitStatus status = ExitStatus::done;
        Json runs = Json::array();
        std::set<std::string> skipped;
        for (const workbench::Size& size : sizes) {
            workbench::Plan plan = plan_at(code, size);
            for (workbench::Region& region : plan.regions) {
                if (!region.output.empty() &&
                    last_writers[{region.output, region.output_member}] != &size) {
                    skipped.insert(std::exchange(region.output, ""));
                }
            }
            const RunReport report = row_for(code, plan, size);
            if (request_->json) {
                runs.push_back(run_json(report));
            } else {
                print_run_row(report);
            }
            tell_of_unwritten(report.outcome);
            status = report.outcome.verdict == detail::Verdict::right ? status
                                                                      : ExitStatus::check_failed;
        }
        if (request_->json) {
            print_json({{"runs", runs}});
        }
        for (const std::string& path : skipped) {
            tell(
                "{} is for the last size only; {{{}}} in an output's name gives each size its "
                "own.\n",
                detail::printable(path), sizes.front().back().name);
        }
        return status;
    }

    /// A shape that is past a limit at one size leaves the others to run.
    RunReport row_for(const Code& code, const workbench::Plan& plan, const workbench::Size& size) {
        try {
            return run_plan(code, plan, size, [](const RunReport& /*ready*/) {});
        } catch (const Error& error) {
            if (error.code() != ErrorCode::bad_launch && error.code() != ErrorCode::out_of_memory) {
                throw;
            }
            return {.build = &code.build,
                    .plan = &plan,
                    .gpu = "",
                    .outcome = {detail::Verdict::not_launched, error.what()},
                    .size = size};
        }
    }

    /// What is wrong with the command is worth more to hear than that there is no GPU.
    std::optional<detail::DeviceInfo> gpu() {
        try {
            return gpu_for(*request_, {});
        } catch (const Error& error) {
            if (request_->watches) {
                throw;
            }
            no_gpu_ = error;
            return std::nullopt;
        }
    }

    workbench::Build build_of(const workbench::Subject& subject) {
        if (!subject.source) {
            return subject.precompiled(subject.kernel);
        }
        const CompileOptions options = detail::with_instance_of(subject.options, subject.kernel);
        const Image image =
            files_ ? files_->compile(*subject.source, options) : compile(*subject.source, options);
        show_warnings(image);
        return workbench::build_from_compile(image, subject.kernel);
    }

    workbench::Outcome launched(int device, const workbench::Plan& plan,
                                const workbench::Build& build, const workbench::Shape& shape,
                                const workbench::PlannedBounds& bounds,
                                std::optional<workbench::Trial> reference) {
        const WorkRequest& request = *request_;
        const double timeout = request.timeout.value_or(request.watches ? usual_timeout : 0);
        // Another process could not start from a file that this run has updated.
        const bool updates = std::ranges::any_of(plan.regions, [&](const workbench::Region& one) {
            return !one.output.empty() && is_input_too(plan, one.output);
        });
        if (!runner_) {
            is_remote_ = timeout != 0 || has_many_sizes_ || (updates && marks_may_hang(plan));
            runner_ = is_remote_ ? std::make_unique<workbench::RemoteRunner>(device)
                                 : workbench::local_runner(device);
        }
        runner_->prepare(plan);
        if (reference) {
            reference->timeout = timeout;
            check_reference_ran(*reference, runner_->run(*reference));
        }
        const workbench::Trial trial{
            .code = build.code,
            .code_name = build.image.name(),
            .symbol = build.signature.symbol(),
            .shape = shape,
            .timing = request.timing,
            .timeout = timeout,
            .printing = request.json ? Printing::standard_error : Printing::standard_output,
            .delivers = true,
            .shows_change = request.watches && !has_many_sizes_,
            .traffic = bounds.traffic()};
        workbench::Outcome outcome = runner_->run(trial);
        if (outcome.verdict == detail::Verdict::right && may_be_unwritten(plan, outcome) &&
            !workbench::is_under_compute_sanitizer()) {
            outcome.unwritten = unwritten_by(trial, device, plan, outcome.seconds);
        }
        return outcome;
    }

    /// The run was right whatever comes of this, so a failure only leaves the question open.
    std::vector<workbench::Unwritten> unwritten_by(workbench::Trial trial, int device,
                                                   const workbench::Plan& plan, double seconds) {
        if (!is_remote_ && marks_may_hang(plan)) {
            is_remote_ = true;
            runner_ = std::make_unique<workbench::RemoteRunner>(device);
            runner_->prepare(plan);
        }
        trial.finds_unwritten = true;
        trial.printing = Printing::nowhere;
        trial.timeout = is_remote_ ? 1 + (10 * seconds) : 0;
        std::string problem = "the kernel depends on them, and fails with other values there";
        try {
            workbench::Outcome outcome = runner_->run(trial);
            if (outcome.verdict == detail::Verdict::right) {
                return std::move(outcome.unwritten);
            }
        } catch (const Error& error) {
            problem = error.what();
        }
        tell("The zeros in the outputs may be unwritten. It cannot be told: {}\n", problem);
        return {};
    }

    const WorkRequest* request_;
    std::optional<WatchedFiles> files_;
    std::optional<Error> no_gpu_;
    std::unique_ptr<workbench::Runner> runner_;
    bool is_remote_{false};
    bool has_many_sizes_{false};  ///< so a fault at one must not end the process
    std::optional<detail::KernelTimes> last_times_;
};

}  // namespace

ExitStatus run_kernel(const WorkRequest& request) {
    return Runs{request}.all();
}

}  // namespace gantry::cli
