#pragma once

#include "tools/workbench/subject.hpp"
#include "tools/workbench/tune/space.hpp"

#include <gantry/error.hpp>

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <variant>
#include <vector>

namespace gantry::workbench {

/// Variants that share their code, and that code or why there is none.
struct Batch {
    std::vector<std::size_t> variants;
    std::variant<Error, Build> build;
};

/// Builds for the searches at further sizes. Past a limit on their code, those are left to the
/// cache.
class KeptBuilds {
public:
    using Key = std::vector<std::string>;

    [[nodiscard]] std::optional<std::variant<Error, Build>> find(const Key& key);
    void add(const Key& key, const std::variant<Error, Build>& build);

private:
    std::mutex mutex_;
    std::map<Key, std::variant<Error, Build>> builds_;
    std::size_t bytes_{0};
};

/// Compiles variants in worker processes, a little ahead of the one who takes them.
class BuildQueue {
public:
    /// One that is not eager starts with a single compile, for a caller who may want no more.
    /// `kept` may be null.
    BuildQueue(const Subject& subject, const Space& space, const std::vector<std::size_t>& variants,
               unsigned jobs, bool is_eager, KeptBuilds* kept);
    BuildQueue(const BuildQueue&) = delete;
    BuildQueue(BuildQueue&&) = delete;
    BuildQueue& operator=(const BuildQueue&) = delete;
    BuildQueue& operator=(BuildQueue&&) = delete;

    /// Waits for the compiles that have begun.
    ~BuildQueue();

    /// In order. Nothing after the last.
    std::optional<Batch> next();

private:
    void work(const std::stop_token& stop);

    const Subject* subject_;
    const Space* space_;
    KeptBuilds* kept_;
    std::vector<std::vector<std::size_t>> groups_;
    std::size_t most_ahead_;

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::size_t ahead_;
    std::size_t begun_{0};
    std::size_t taken_{0};
    std::size_t wanted_;  ///< how many may have been begun
    std::map<std::size_t, Batch> ready_;
    std::vector<std::jthread> threads_;
};

}  // namespace gantry::workbench
