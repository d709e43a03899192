#pragma once

#include "ptx/os/thread.hpp"
#include "tools/workbench/run/remote_runner.hpp"
#include "tools/workbench/tune/builds.hpp"
#include "tools/workbench/tune/ranks.hpp"
#include "tools/workbench/tune/results_store.hpp"

#include <functional>
#include <map>
#include <string>

namespace gantry::workbench {

struct TuneOptions {
    std::string results{};
    std::string source_name{};
    std::string setup{};          ///< the flags that a measurement depends on, in any form
    std::size_t problem_size{0};  ///< 0 for the elements that are covered
    Size size{};
    KeptBuilds* kept_builds{nullptr};
    std::size_t budget{0};  ///< in variants; 0 for all
    double budget_seconds{0};
    std::uint64_t seed{0};
    unsigned jobs{1};
    TimingOptions timing{};
    double timeout{0};
    Rank rank{};
};

/// What a search tells the one who waits for it.
struct TuneEvents {
    std::function<void(const std::string&)> note;
    std::function<void(std::size_t done, std::size_t count, const detail::TriedVariant&)> progress;

    /// With all that is stored, and before any other rank can add to it.
    std::function<void(const detail::TuningFile&)> finish;
};

class Tuner {
public:
    /// Compiles until one variant does, and checks the arguments against it. It uses no GPU.
    Tuner(const Subject& subject, const Space& space, TuneOptions options);

    [[nodiscard]] const Plan& plan() const noexcept { return *first_plan_; }

    /// With no variants.
    [[nodiscard]] const detail::TuningSearch& search() const noexcept { return search_; }

    /// This rank's share, less what is stored already.
    [[nodiscard]] std::vector<std::size_t> variants_left() const;

    /// For a dry run. It throws if every variant is past a limit of the GPU or its architecture.
    void check_some_launch_fits() const;

    void run(const TuneEvents& events);

private:
    /// A trial, and the plan that it is for. Plans differ only if the arguments use a parameter.
    struct Attempt {
        Trial trial{};
        std::shared_ptr<const Plan> plan{};
    };

    [[nodiscard]] BuildQueue builds_of(const std::vector<std::size_t>& variants,
                                       bool is_eager) const;
    [[nodiscard]] std::shared_ptr<const Plan> plan_for(const Build& build, std::size_t variant);
    void part_from_stale_searches();
    [[nodiscard]] std::optional<std::string> changed_headers(
        const detail::TuningSearch& stored) const;
    [[nodiscard]] std::vector<std::size_t> candidates() const;
    /// An outcome if it is refused.
    [[nodiscard]] std::variant<Attempt, Outcome> attempt_for(const Build& build,
                                                             std::size_t variant);
    [[nodiscard]] Outcome run_alone(RemoteRunner& runner, const Attempt& attempt);
    void check_headers_unchanged(const Build& build) const;
    [[nodiscard]] std::vector<std::size_t> variants_left(const Rank& rank) const;
    [[nodiscard]] std::vector<Unwritten> unwritten_by(RemoteRunner& runner, Attempt attempt);
    [[nodiscard]] Outcome run_to_write(RemoteRunner& runner, const Attempt& attempt);
    void check_reference_decides(const Outcome& outcome, std::size_t variant) const;
    void choose_checks(RemoteRunner& runner, const TuneEvents& events);
    void measure_all(const std::vector<std::size_t>& variants, RemoteRunner& runner,
                     Journal& journal, const TuneEvents& events);
    void find_reference(RemoteRunner& runner, const TuneEvents& events);
    [[nodiscard]] detail::TriedVariant measure(RemoteRunner& runner, const Batch& batch,
                                               std::size_t variant);

    const Subject* subject_;
    const Space* space_;
    TuneOptions options_;
    std::optional<Build> first_;  ///< that compiles
    std::shared_ptr<const Plan> first_plan_;
    PlanWords last_words_;
    std::shared_ptr<const Plan> last_plan_;  ///< from those
    std::shared_ptr<const Plan> prepared_;   ///< that the runner has
    detail::TuningSearch search_;
    std::map<std::string, detail::Digest> headers_;
    std::string gpu_lock_;
    std::optional<Attempt> reference_;  ///< if the plan expects nothing
    bool is_reference_idle_{false};     ///< it changed no buffer, in a plan that names no output
    detail::Deadline deadline_{};
    std::size_t measured_{0};
};

}  // namespace gantry::workbench
