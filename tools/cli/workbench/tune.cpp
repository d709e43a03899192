#include "ptx/os/file.hpp"
#include "ptx/os/process.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/cli/json_output.hpp"
#include "tools/cli/workbench/request.hpp"
#include "tools/program/program.hpp"
#include "tools/workbench/output_file.hpp"
#include "tools/workbench/tune/reports.hpp"
#include "tools/workbench/tune/results_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <string>
#include <utility>

namespace gantry::cli {
namespace {

/// On a terminal one line that is written over, and in a log a line for each tenth.
class ProgressBar {
public:
    /// `most_seconds` is 0 if only the count ends the work.
    ProgressBar(std::string label, double most_seconds)
        : label_{std::move(label)}, most_seconds_{most_seconds} {}

    void show(std::size_t done, std::size_t count, std::string_view remark) {
        constexpr std::size_t width = 20;
        const double taken = std::chrono::duration<double>{Clock::now() - start_}.count();
        double left = taken * static_cast<double>(count - done) / static_cast<double>(done);
        if (most_seconds_ != 0) {
            left = std::clamp(most_seconds_ - taken, 0.0, left);
        }
        const auto filled = static_cast<std::size_t>(width * taken / (taken + left));
        if (std::exchange(tenths_, filled / 2) != filled / 2 || overwrites_) {
            const auto seconds = static_cast<std::size_t>(left + 0.99);
            fmt::print(stderr, "{}{}[{:<{}}] {} of {}, {}:{:02} left{}{}", overwrites_ ? "\r" : "",
                       label_, std::string(filled, '#'), width, done, count, seconds / 60,
                       seconds % 60, remark, overwrites_ ? "\x1b[K" : "\n");
        }
    }

    void erase() const { fmt::print(stderr, "{}", overwrites_ ? "\r\x1b[K" : ""); }

private:
    using Clock = std::chrono::steady_clock;

    std::string label_;
    double most_seconds_;
    bool overwrites_{label_.empty() && detail::is_terminal(stderr)};
    Clock::time_point start_{Clock::now()};
    std::size_t tenths_{0};
};

using detail::TriedVariant;
using detail::TuningSearch;
using detail::Verdict;
using workbench::Content;
using workbench::Output;
using workbench::time_text;
using workbench::variant_text;

constexpr const char* usual_results = "tuning.json";

/// Those that were asked for.
std::vector<Output> outputs_of(const WorkRequest& request, const std::string& results) {
    std::vector<Output> outputs{{request.html, Content::html_report},
                                {request.csv, Content::csv_report},
                                {results, Content::tuning}};
    std::erase_if(outputs, [](const Output& one) { return one.path.empty(); });
    return outputs;
}

void write_reports(const WorkRequest& request, const detail::TuningFile& file) {
    if (!request.html.empty()) {
        workbench::write_text({request.html, Content::html_report}, workbench::html_report(file));
    }
    if (!request.csv.empty()) {
        workbench::write_text({request.csv, Content::csv_report}, workbench::csv_report(file));
    }
}

/// Of a compiler's log, its first error. Any other message is whole: a refusal starts with the
/// kernel's declaration, and the reason follows.
std::string gist_of(const TriedVariant& variant) {
    const std::string& message = variant.message;
    if (variant.verdict != Verdict::not_compiled) {
        return detail::hanging(detail::clean_lines(message), 4);
    }
    const std::size_t error = message.find("error");
    const std::size_t start = error == std::string::npos ? 0 : message.rfind('\n', error) + 1;
    return detail::printable(message.substr(start, message.find('\n', start) - start));
}

void print_search(const TuningSearch& search) {
    constexpr std::size_t shown = 5;
    fmt::print("{} on {}, at {}: {} of {} tried\n", detail::printable(search.kernel),
               detail::printable(search.gpu), workbench::size_text(search), search.variants.size(),
               detail::counted(search.variant_count, "variant"));
    const std::vector<const TriedVariant*> all = workbench::ranked(search);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const TriedVariant& one = *all[i];
        const std::string name = variant_text(search.parameters, one.values);
        if (one.verdict == Verdict::right && i < shown) {
            fmt::print("  {:>10}  {:5.2f}  {}\n", time_text(one.times.median),
                       one.times.median / all[0]->times.median,
                       i == 0 ? coloured(name, Colour::green) : name);
        } else if (one.verdict != Verdict::right &&
                   (i == 0 || all[i - 1]->verdict != one.verdict)) {
            fmt::print("  {} {}, such as {}: {}\n",
                       std::ranges::count(search.variants, one.verdict, &TriedVariant::verdict),
                       coloured(detail::verdict_words.at(static_cast<std::size_t>(one.verdict)),
                                Colour::red),
                       name, gist_of(one));
        }
    }
}

Json search_json(const TuningSearch& search) {
    Json json{{"kernel", search.kernel},
              {"gpu", search.gpu},
              {"problem_size", search.problem_size},
              {"sizes", search.sizes},
              {"variant_count", search.variant_count},
              {"tried", search.variants.size()},
              {"best", nullptr}};
    for (std::size_t i = 0; i < detail::verdict_words.size(); ++i) {
        json["verdicts"][detail::verdict_words.at(i)] =
            std::ranges::count(search.variants, static_cast<Verdict>(i), &TriedVariant::verdict);
    }
    if (const TriedVariant* best = search.best()) {
        json["best"] = {{"kernel", best->kernel},
                        {"median_us", best->times.median},
                        {"values", Json::object()}};
        for (std::size_t i = 0; i < best->values.size(); ++i) {
            json["best"]["values"][search.parameters[i].name] = best->values[i];
        }
    }
    return json;
}

void print_searches(const WorkRequest& request, const std::string& results,
                    std::span<const TuningSearch> searches) {
    if (request.json) {
        Json list = Json::array();
        std::ranges::transform(searches, std::back_inserter(list), search_json);
        print_json({{"results", text_or_null(results)}, {"searches", list}});
        return;
    }
    std::ranges::for_each(searches, print_search);
    if (!results.empty()) {
        fmt::print("The results are in {}.\n", detail::printable(results));
    }
}

/// Empty for a merge that only makes reports.
std::string results_of_merge(const WorkRequest& request) {
    if (!request.tuning.results.empty() || !request.html.empty() || !request.csv.empty()) {
        return request.tuning.results;
    }
    std::error_code absent;
    if (std::filesystem::exists(usual_results, absent) &&
        std::ranges::none_of(request.merged, [&](const std::string& path) {
            return std::filesystem::equivalent(path, usual_results, absent);
        })) {
        detail::fail(ErrorCode::bad_request,
                     "{0} is there already, and is left alone; -o {0} adds to it", usual_results);
    }
    return usual_results;
}

ExitStatus merge_results(const WorkRequest& request) {
    const std::string results = results_of_merge(request);
    check_outputs(outputs_of(request, ""), request.merged);
    workbench::check_can_write(outputs_of(request, results), {});
    detail::TuningFile merged;
    for (const std::string& path : request.merged) {
        const detail::TuningFile file =
            detail::parse_tuning(detail::read_file(path, detail::max_tuning_bytes), path);
        for (const TuningSearch& search : file.searches) {
            merged.merge(search);
        }
    }
    const auto report = [&](const detail::TuningFile& file) {
        write_reports(request, file);
        print_searches(request, results, file.searches);
    };
    if (results.empty()) {
        report(merged);
    } else {
        workbench::store_results(results, merged.searches, report);
    }
    return ExitStatus::done;
}

workbench::TuneOptions tune_options(const WorkRequest& request) {
    workbench::TuneOptions options = request.tuning;
    const auto& [grid, block, cover, per_thread, cluster, shared, is_cooperative] = request.shape;
    options.source_name = std::filesystem::path{code_files(request).back()}.filename();
    options.results = options.results.empty() ? usual_results : options.results;
    options.seed = request.words.seed;
    options.timing = request.timing;
    options.timeout = request.timeout.value_or(usual_timeout);
    options.rank = workbench::own_rank();
    options.setup =
        fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}|{}", grid, block, cover, per_thread, cluster,
                    shared, is_cooperative, detail::joined(request.space.constraints, "|"),
                    options.timeout, request.flags.time_limit);
    if (const workbench::ShapeWords& own = request.reference_shape; !request.reference.empty()) {
        options.setup += fmt::format("|{}|{}|{}|", own.grid, own.block, own.shared);
    }
    return options;
}

/// What `--size` says, or else the product of the named sizes.
std::size_t problem_size_of(const std::string& expression, const workbench::Size& size,
                            const workbench::Constants& constants) {
    std::string text = expression;
    for (const Define& one : expression.empty() ? size : workbench::Size{}) {
        text += (text.empty() ? "" : " * ") + one.name;
    }
    const std::int64_t value =
        text.empty() ? 0 : workbench::Expression{text, constants.scope}.evaluate(constants.values);
    if (value < 1 && !expression.empty()) {
        detail::fail(ErrorCode::bad_request, "--size is {}, and must be at least 1", value);
    }
    return static_cast<std::size_t>(value);
}

/// The search at one size.
struct SizedSearch {
    SizedSearch(const workbench::Subject& subject, const WorkRequest& request,
                workbench::TuneOptions its_options)
        : options{std::move(its_options)},
          space{words_for(subject, request), request.shape,
                workbench::Constants{subject.options.defines, options.size}},
          tuner{subject, space, options} {}

    static workbench::SpaceWords words_for(const workbench::Subject& subject,
                                           const WorkRequest& request) {
        workbench::SpaceWords words = request.space;
        words.kernel = subject.kernel;
        return words;
    }

    workbench::TuneOptions options;
    workbench::Space space;
    workbench::Tuner tuner;
};

/// It gives the same as JSON.
Json tell_of_dry_search(const WorkRequest& request, const workbench::Tuner& tuner) {
    tuner.check_some_launch_fits();
    check_zipped_inputs(tuner.plan());
    const TuningSearch& search = tuner.search();
    const std::size_t left = tuner.variants_left().size();
    if (!request.json) {
        fmt::print("{} at {}: {}, and {} to try.\n", detail::printable(search.kernel),
                   workbench::size_text(search), detail::counted(search.variant_count, "variant"),
                   left);
    }
    return {{"kernel", search.kernel},
            {"problem_size", search.problem_size},
            {"sizes", search.sizes},
            {"variant_count", search.variant_count},
            {"to_try", left}};
}

/// Adds the search to `finished`, unless other ranks are still at it.
ExitStatus search_with(workbench::Tuner& tuner, const WorkRequest& request,
                       const workbench::TuneOptions& options, std::vector<TuningSearch>& finished) {
    const workbench::Rank& rank = options.rank;
    ProgressBar bar{rank.count == 1 ? "" : fmt::format("rank {}: ", rank.index),
                    options.budget_seconds};
    double best = 0;
    TuningSearch found;
    tuner.run(
        {.note = [&](const std::string& text) { tell("{}", rank.index == 0 ? text + "\n" : ""); },
         .progress =
             [&](std::size_t done, std::size_t count, const TriedVariant& tried) {
                 if (tried.verdict == Verdict::right && (best == 0 || tried.times.median < best)) {
                     best = tried.times.median;
                 }
                 bar.show(done, count, best == 0 ? "" : ", best " + time_text(best));
             },
         .finish =
             [&](const detail::TuningFile& file) {
                 write_reports(request, file);
                 found = file.searches.back();
             }});
    bar.erase();
    const std::size_t wanted =
        options.budget == 0 ? found.variant_count : std::min(options.budget, found.variant_count);
    if (rank.count > 1 && found.variants.size() < wanted && options.budget_seconds == 0) {
        tell("rank {}: done; {} has {} of {} variants so far\n", rank.index, options.results,
             found.variants.size(), wanted);
        return ExitStatus::done;
    }
    finished.push_back(found);
    // One rank's failure would make mpirun end the others.
    const bool may_get_better = rank.count > 1 && found.variants.size() < wanted;
    return found.best() != nullptr || may_get_better ? ExitStatus::done : ExitStatus::check_failed;
}

ExitStatus dry_searches(const WorkRequest& request, const std::list<SizedSearch>& searches) {
    Json all = Json::array();
    for (const SizedSearch& search : searches) {
        all.push_back(tell_of_dry_search(request, search.tuner));
    }
    if (request.json) {
        print_json(all.size() == 1 ? all.front() : Json{{"searches", all}});
    } else {
        fmt::print("The arguments fit the first that compiles. Nothing was launched.\n");
    }
    return ExitStatus::done;
}

ExitStatus run_searches(const WorkRequest& request, std::list<SizedSearch>& searches) {
    ExitStatus status = ExitStatus::done;
    std::vector<TuningSearch> finished;
    for (SizedSearch& search : searches) {
        if (searches.size() > 1 && search.options.rank.index == 0) {
            tell("At {}:\n", workbench::size_text(search.options.size));
        }
        if (search_with(search.tuner, request, search.options, finished) != ExitStatus::done) {
            status = ExitStatus::check_failed;
        }
    }
    if (!finished.empty()) {
        print_searches(request, searches.front().options.results, finished);
    }
    return status;
}

}  // namespace

ExitStatus tune_kernel(const WorkRequest& request) {
    if (!request.merged.empty()) {
        return merge_results(request);
    }
    if (request.file.empty()) {
        detail::fail(ErrorCode::bad_request,
                     "tune takes a file and a kernel, a capture, or --merge");
    }
    workbench::TuneOptions options = tune_options(request);
    const workbench::Sizes sizes{request.sizes};
    workbench::Subject subject = open_subject(request, gpu_for(request, options.rank));
    if (subject.options.time_limit.count() == 0) {
        subject.options.time_limit = std::chrono::minutes{10};
    }
    if (subject.capture && sizes.all.size() > 1) {
        detail::fail(ErrorCode::bad_request, "{} is a capture, which has one size", request.file);
    }
    workbench::KeptBuilds builds;
    options.kept_builds = sizes.all.size() > 1 ? &builds : nullptr;
    options.budget_seconds /= static_cast<double>(sizes.all.size());
    std::list<SizedSearch> searches;
    for (const workbench::Size& size : sizes.all) {
        options.size = size;
        options.problem_size = problem_size_of(sizes.problem_size, size,
                                               workbench::Constants{subject.options.defines, size});
        std::vector<std::string> inputs =
            inputs_of(searches.emplace_back(subject, request, options).tuner.plan());
        std::ranges::copy(code_files(request), std::back_inserter(inputs));
        workbench::check_can_write(outputs_of(request, options.results), inputs);
    }
    return request.is_dry ? dry_searches(request, searches) : run_searches(request, searches);
}

}  // namespace gantry::cli
