#include "tools/workbench/tune/tuner.hpp"

#include "launcher/tuning/compile_inputs.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/plan/planned_bounds.hpp"
#include "tools/workbench/plan/shape.hpp"
#include "tools/workbench/reference.hpp"
#include "tools/workbench/tune/search_key.hpp"

#include <numeric>
#include <set>

namespace gantry::workbench {
namespace {

using detail::TriedVariant;

/// `TunedVariant::cover` has no kernel to ask which clusters it requires.
void note_cover(TriedVariant& tried, const Shape& shape, const Signature& kernel) {
    const detail::LaunchBounds& demands = detail::Access::state(kernel)->bounds;
    Extent elements = per_block(shape, tried.geometry.block);
    if (demands.cluster) {
        const Extent& cluster = *demands.cluster;
        if (demands.grid_counts_clusters) {
            std::ranges::transform(elements, cluster, elements.begin(), std::multiplies{});
            tried.geometry.cluster.reset();
        } else {
            tried.geometry.cluster = cluster;
        }
    }
    tried.per_block = elements;
}

/// A compiler's log may be long, and need not be UTF-8.
std::string message_to_store(std::string_view text) {
    constexpr std::size_t longest = 600;
    return detail::replaced(detail::clean_text(text.substr(0, longest)), "\\x0a", "\n") +
           (text.size() > longest ? "..." : "");
}

/// A refusal starts with the kernel's declaration, which must leave room for the reason.
std::string with_short_start(std::string message) {
    constexpr std::size_t longest = 200;
    if (const std::size_t end = message.find('\n'); end != std::string::npos && end > longest) {
        message.replace(longest, end - longest, "...");
    }
    return message;
}

/// Nothing if it has not compiled, or has the search's.
std::optional<std::vector<std::string>> own_headers(const Batch& batch,
                                                    const detail::TuningSearch& search) {
    const Build* build = std::get_if<Build>(&batch.build);
    if (build == nullptr || !search.compiled_with) {
        return std::nullopt;
    }
    auto headers = detail::header_sums_of(build->image);
    return headers == search.compiled_with->headers ? std::nullopt : std::move(headers);
}

bool names_outputs(const Plan& plan) {
    return std::ranges::count(plan.regions, Use::result, &Region::use) != 0;
}

bool expects_any(const Plan& plan) {
    return std::ranges::any_of(plan.regions,
                               [](const Region& one) { return one.expected.has_value(); });
}

/// The reference changed nothing, and so could not tell idle variants from right ones.
class Undecided : public Error {
public:
    explicit Undecided(const std::string& message) : Error{ErrorCode::bad_launch, message} {}
};

std::vector<std::size_t> in_order(std::size_t count) {
    std::vector<std::size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

/// None for a shape that seems to be past a limit, on which the GPU has the last word.
std::optional<LaunchShape> likely_geometry(const Plan& plan, const Build& build, const Shape& shape,
                                           const detail::DeviceInfo& device) {
    try {
        return dry_launch(plan, build.signature, shape, device);
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace

Tuner::Tuner(const Subject& subject, const Space& space, TuneOptions options)
    : subject_{&subject}, space_{&space}, options_{std::move(options)} {
    BuildQueue builds = builds_of(candidates(), false);
    std::optional<Error> first_failure;
    while (const auto batch = builds.next()) {
        if (const Build* build = std::get_if<Build>(&batch->build)) {
            first_ = *build;
            const std::size_t variant = batch->variants.front();
            first_plan_ = plan_for(*build, variant);
            if (subject.reference) {
                const Build plain = build_reference(
                    subject, with_variant(subject.options, subject.reference->kernel,
                                          space.parameters(), space.values(variant)));
                reference_ = {reference_trial(subject, plain, plan(), space.constants(variant),
                                              space.cover()),
                              first_plan_};
                reference_->trial.timeout = options_.timeout;
                options_.setup +=
                    reference_->trial.symbol + detail::to_hex(detail::digest_of(plain.code));
            }
            headers_ = detail::headers_of(build->image);
            search_ = search_for(subject, space, plan(), *build, options_);
            part_from_stale_searches();
            return;
        }
        first_failure = first_failure.value_or(std::get<Error>(batch->build));
    }
    const Error& error = first_failure.value();  // NOLINT(bugprone-unchecked-optional-access)
    if (error.code() == ErrorCode::not_found) {
        throw Error{error};
    }
    detail::fail(
        error.code(), "none of {} variants that were tried compiles. The first, {}, gives:\n{}",
        candidates().size(), variant_text(space.parameters(), space.values(0)), error.what());
}

/// The setup has only the headers of the first variant that compiles. So one variant is compiled
/// for each other set of them in a stored search, and for each compile error. If one has changed,
/// so does the setup.
void Tuner::part_from_stale_searches() {
    // Another kind of file is refused later, as an output.
    const detail::TuningFile stored =
        holds_results(options_.results) ? stored_results(options_.results) : detail::TuningFile{};
    for (std::size_t round = 0; round < stored.searches.size(); ++round) {
        const auto same = std::ranges::find_if(
            stored.searches,
            [&](const detail::TuningSearch& one) { return one.is_same_as(search_); });
        const auto change = same == stored.searches.end() ? std::nullopt : changed_headers(*same);
        if (!change) {
            return;
        }
        search_.setup = detail::to_hex(detail::digest_of(search_.setup + *change));
    }
}

/// What they are now, in any form.
std::optional<std::string> Tuner::changed_headers(const detail::TuningSearch& stored) const {
    using Texts = std::vector<std::string>;
    std::set<Texts> seen;
    std::map<Texts, Texts> by_values;
    for (const TriedVariant& variant : stored.variants) {
        if (variant.headers && !variant.headers->empty() && seen.insert(*variant.headers).second) {
            by_values.emplace(variant.values, *variant.headers);
        }
        // One that ran out of time has no error, and would take as long again.
        if (variant.verdict == Verdict::not_compiled &&
            variant.message.find("error") != std::string::npos &&
            seen.insert({variant.message}).second) {
            by_values.emplace(variant.values, Texts{});
        }
    }
    std::vector<std::size_t> variants = in_order(by_values.empty() ? 0 : space_->size());
    std::erase_if(variants,
                  [&](std::size_t one) { return !by_values.contains(space_->values(one)); });
    BuildQueue builds = builds_of(variants, true);
    std::string now;
    bool has_changed = false;
    while (const auto batch = builds.next()) {
        const Texts headers = std::holds_alternative<Build>(batch->build)
                                  ? own_headers(*batch, search_).value_or(Texts{"the search's"})
                                  : Texts{};
        has_changed |= headers != by_values.at(space_->values(batch->variants.front()));
        now += detail::joined(headers, ",") + ';';
    }
    return has_changed ? std::optional{now} : std::nullopt;
}

/// For the first that compiles, and the first that runs. The first value of a parameter may be no
/// good in any variant, so after a few they are from all over.
std::vector<std::size_t> Tuner::candidates() const {
    constexpr std::size_t first_few = 20;
    constexpr std::size_t most = 200;
    std::vector<std::size_t> order = in_order(std::min(space_->size(), first_few));
    for (const std::size_t variant : space_->shuffled(0)) {
        if (variant >= first_few && order.size() < most) {
            order.push_back(variant);
        }
    }
    return order;
}

std::vector<std::size_t> Tuner::variants_left() const {
    return variants_left(options_.rank);
}

std::vector<std::size_t> Tuner::variants_left(const Rank& rank) const {
    const bool has_budget = options_.budget != 0 || options_.budget_seconds != 0;
    std::vector<std::size_t> order =
        has_budget ? space_->shuffled(options_.seed) : in_order(space_->size());
    order.resize(options_.budget == 0 ? order.size() : std::min(order.size(), options_.budget));
    const auto share_start = [&](std::size_t index) {
        return order.begin() + static_cast<std::ptrdiff_t>(order.size() * index / rank.count);
    };
    std::vector<std::size_t> share{share_start(rank.index), share_start(rank.index + 1)};

    std::set<std::vector<std::string>> done;
    const detail::TuningFile stored = stored_results(options_.results);
    for (const detail::TuningSearch& search : stored.searches) {
        if (search.is_same_as(search_)) {
            std::ranges::transform(search.variants, std::inserter(done, done.end()),
                                   &TriedVariant::values);
        }
    }
    std::erase_if(share,
                  [&](std::size_t variant) { return done.contains(space_->values(variant)); });
    return share;
}

void Tuner::check_some_launch_fits() const {
    const Build& build = first_.value();  // NOLINT(bugprone-unchecked-optional-access)
    const Shape usual = subject_->shape_for(plan(), build);
    const detail::DeviceInfo device = subject_->device_for(build);
    // Other variants may have other bounds and registers.
    const detail::LaunchBounds& own = detail::Access::state(build.signature)->bounds;
    const detail::LaunchLimits any = detail::limits_without_driver(
        {.grid_counts_clusters = own.grid_counts_clusters}, {}, device.limits);
    std::string first_problem;
    for (std::size_t variant = 0; variant < space_->size(); ++variant) {
        try {
            settled(space_->shape(variant, usual), any, build.signature, label_of(device));
            return;
        } catch (const Error& error) {
            first_problem = variant == 0 ? error.what() : first_problem;
        }
    }
    detail::fail(ErrorCode::bad_launch, "no variant can be launched. The first, {}, gives:\n{}",
                 variant_text(space_->parameters(), space_->values(0)), first_problem);
}

BuildQueue Tuner::builds_of(const std::vector<std::size_t>& variants, bool is_eager) const {
    return {*subject_, *space_, variants, options_.jobs, is_eager, options_.kept_builds};
}

std::shared_ptr<const Plan> Tuner::plan_for(const Build& build, std::size_t variant) {
    if (PlanWords words = with_values(subject_->words, space_->constants(variant));
        !last_plan_ || words != last_words_) {
        Plan plan = subject_->plan_for(build, words);
        for (Region& region : plan.regions) {
            region.output.clear();
        }
        last_plan_ = std::make_shared<const Plan>(std::move(plan));
        last_words_ = std::move(words);
    }
    return last_plan_;
}

std::variant<Tuner::Attempt, Outcome> Tuner::attempt_for(const Build& build, std::size_t variant) {
    Verdict refusal = Verdict::not_launched;
    try {
        check_fits(*first_plan_, build);
        const std::shared_ptr<const Plan> plan = plan_for(build, variant);
        const Shape shape = space_->shape(variant, subject_->shape_for(*plan, build));
        if (const auto geometry =
                likely_geometry(*plan, build, shape, subject_->device_for(build))) {
            refusal = Verdict::out_of_bounds;
            PlannedBounds{*plan, build.signature_for_bounds(), *geometry}.check();
        }
        return Attempt{{.code = build.code,
                        .code_name = build.image.name(),
                        .symbol = build.signature.symbol(),
                        .shape = shape,
                        .timing = options_.timing,
                        .timeout = options_.timeout},
                       plan};
    } catch (const Error& error) {
        return Outcome{refusal, with_short_start(error.what())};
    }
}

/// Its time would be stored beside those of other code.
void Tuner::check_headers_unchanged(const Build& build) const {
    for (const auto& [path, sum] : detail::headers_of(build.image)) {
        if (const auto first = headers_.find(path);
            first != headers_.end() && first->second != sum) {
            detail::fail(ErrorCode::bad_input,
                         "{} has changed during the search; what was measured before that is in {}",
                         path, options_.results);
        }
    }
}

/// Ranks that have to share a GPU would slow each other's kernels.
Outcome Tuner::run_alone(RemoteRunner& runner, const Attempt& attempt) {
    if (std::exchange(prepared_, attempt.plan) != attempt.plan) {
        runner.prepare(*attempt.plan);
    }
    std::optional<Exclusive> turn;
    if (!gpu_lock_.empty()) {
        turn.emplace(options_.results, gpu_lock_);
    }
    return runner.run(attempt.trial);
}

/// Empty if no output starts blank, or if the kernel fails with marks in them.
std::vector<Unwritten> Tuner::unwritten_by(RemoteRunner& runner, Attempt attempt) {
    attempt.trial.finds_unwritten = true;
    return std::ranges::any_of(plan().regions, starts_blank) ? run_alone(runner, attempt).unwritten
                                                             : std::vector<Unwritten>{};
}

/// With nothing expected, a variant that does nothing would match any other that does nothing.
Outcome Tuner::run_to_write(RemoteRunner& runner, const Attempt& attempt) {
    Outcome outcome = run_alone(runner, attempt);
    if (outcome.verdict != Verdict::right || outcome.has_changed || expects_any(plan()) ||
        subject_->reference || !names_outputs(plan())) {
        return outcome;
    }
    const std::vector<Unwritten> blanks = unwritten_by(runner, attempt);
    // A kernel that fails with the marks has at least read them.
    if (!runner.is_running() ||
        std::ranges::any_of(blanks, [](const Unwritten& one) { return one.count < one.total; })) {
        return outcome;
    }
    return {Verdict::wrong, "it wrote nothing to its outputs; if that is right, give --expect"};
}

void Tuner::check_reference_decides(const Outcome& outcome, std::size_t variant) const {
    if (is_reference_idle_ && outcome.has_changed &&
        std::ranges::any_of(outcome.comparisons, [](auto& one) { return one.wrong != 0; })) {
        throw Undecided{fmt::format(
            "the reference changes no buffer and {} does, so it is not known which is right; name "
            "the output with out: or inout:, or give --expect",
            variant_text(space_->parameters(), space_->values(variant)))};
    }
}

void Tuner::find_reference(RemoteRunner& runner, const TuneEvents& events) {
    BuildQueue builds = builds_of(candidates(), false);
    std::string first_problem;
    while (const auto batch = builds.next()) {
        const Build* build = std::get_if<Build>(&batch->build);
        for (std::size_t i = 0; build != nullptr && i < batch->variants.size(); ++i) {
            const std::string name =
                variant_text(space_->parameters(), space_->values(batch->variants[i]));
            auto planned = attempt_for(*build, batch->variants[i]);
            Attempt* attempt = std::get_if<Attempt>(&planned);
            if (attempt != nullptr) {
                attempt->trial.timing.runs = 0;
                attempt->trial.becomes_reference = "the reference";
            }
            const Outcome outcome =
                attempt != nullptr ? run_to_write(runner, *attempt) : std::get<Outcome>(planned);
            if (outcome.verdict == Verdict::right) {
                events.note(fmt::format(
                    "Outputs are checked against those of {}; --expect gives another reference.",
                    name));
                is_reference_idle_ = !outcome.has_changed && !names_outputs(plan());
                reference_ = std::get<Attempt>(std::move(planned));
                return;
            }
            if (first_problem.empty()) {
                first_problem = fmt::format("The first, {}, gives:\n{}", name, outcome.message);
            }
        }
    }
    detail::fail(ErrorCode::bad_launch,
                 "no variant that was tried runs cleanly, to be the reference. {}", first_problem);
}

TriedVariant Tuner::measure(RemoteRunner& runner, const Batch& batch, std::size_t variant) {
    TriedVariant tried{space_->values(variant)};
    const auto failed = [&](Verdict verdict, std::string_view why) {
        return TriedVariant{tried.values, verdict, message_to_store(why)};
    };
    if (const Error* error = std::get_if<Error>(&batch.build)) {
        return failed(Verdict::not_compiled, error->what());
    }
    check_headers_unchanged(std::get<Build>(batch.build));
    const auto planned = attempt_for(std::get<Build>(batch.build), variant);
    if (const Outcome* refusal = std::get_if<Outcome>(&planned)) {
        return failed(refusal->verdict, refusal->message);
    }
    const Trial& trial = std::get<Attempt>(planned).trial;
    if (reference_ && !runner.is_running()) {
        const Attempt& reference = *reference_;
        const Outcome again = run_alone(runner, reference);
        if (subject_->reference) {
            check_reference_ran(reference.trial, again);
        } else if (again.verdict != Verdict::right) {
            detail::fail(ErrorCode::bad_launch, "the reference variant ran once, and now fails: {}",
                         again.message);
        }
    }
    const Outcome outcome = run_to_write(runner, std::get<Attempt>(planned));
    check_reference_decides(outcome, variant);
    if (outcome.verdict != Verdict::right) {
        return failed(outcome.verdict, outcome.message);
    }
    if (!outcome.times) {
        return failed(Verdict::not_launched, "its grid has no blocks");
    }
    tried.kernel = search_.kernel == subject_->kernel ? space_->kernel(variant) : search_.kernel;
    tried.geometry = outcome.geometry;
    if (trial.shape.cover && !space_->does_cover_vary()) {
        note_cover(tried, trial.shape, std::get<Build>(batch.build).signature);
    }
    tried.times = *outcome.times;
    tried.usage = outcome.usage;
    return tried;
}

void Tuner::choose_checks(RemoteRunner& runner, const TuneEvents& events) {
    if (expects_any(plan()) || reference_) {
        return;
    }
    if (std::ranges::all_of(plan().regions,
                            [](const Region& one) { return one.use == Use::read; })) {
        events.note("The kernel can write no buffer, so there is no output to check.");
        return;
    }
    find_reference(runner, events);
    if (is_reference_idle_) {
        events.note("It changes no buffer, so a kernel that does nothing would match it.");
    }
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it was found
    for (const Unwritten& one : unwritten_by(runner, reference_.value())) {
        if (one.count != 0) {
            events.note(fmt::format("With it, {}.", unwritten_text(one)));
        }
    }
}

void Tuner::measure_all(const std::vector<std::size_t>& variants, RemoteRunner& runner,
                        Journal& journal, const TuneEvents& events) {
    const auto has_time = [&] { return measured_ == 0 || !detail::has_passed(deadline_); };
    if (variants.empty() || !has_time()) {
        return;
    }
    BuildQueue builds = builds_of(variants, true);
    choose_checks(runner, events);
    std::size_t done = 0;
    for (std::optional<Batch> batch; has_time() && (batch = builds.next());) {
        for (std::size_t i = 0; i < batch->variants.size() && has_time(); ++i) {
            TriedVariant tried = measure(runner, *batch, batch->variants[i]);
            tried.headers = own_headers(*batch, search_);
            journal.add(tried, ++done == variants.size());
            ++measured_;
            events.progress(done, variants.size(), tried);
        }
    }
}

void Tuner::run(const TuneEvents& events) {
    const detail::DeviceInfo& gpu =
        subject_->gpu.value();  // NOLINT(bugprone-unchecked-optional-access)
    const std::vector<std::size_t> share = variants_left();
    const auto left_to_others = [&, own = std::set(share.begin(), share.end())] {
        std::vector<std::size_t> all =
            options_.rank.may_be_alone ? variants_left({}) : std::vector<std::size_t>{};
        std::erase_if(all, [&](std::size_t variant) { return own.contains(variant); });
        return all;
    };
    const std::vector<std::size_t> rest = left_to_others();
    Journal journal{options_.results, search_};
    if (options_.rank.count > 1) {
        gpu_lock_ = place_of(gpu);
    }
    deadline_ = detail::deadline_after(std::chrono::ceil<std::chrono::milliseconds>(
        std::chrono::duration<double>{options_.budget_seconds}));
    RemoteRunner runner{gpu.ordinal};
    try {
        measure_all(share, runner, journal, events);
        if (!rest.empty() && left_to_others() == rest) {
            events.note("No other task has added to the results, so this one tries their shares.");
            measure_all(rest, runner, journal, events);
        }
    } catch (const Undecided&) {
        journal.discard();
        throw;
    } catch (const Error&) {
        if (measured_ != 0) {
            journal.save();
        }
        throw;
    }
    journal.save(events.finish);
}

}  // namespace gantry::workbench
