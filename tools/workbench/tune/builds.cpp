#include "tools/workbench/tune/builds.hpp"

#include "ptx/compile/compile.hpp"
#include "ptx/compile/flags.hpp"
#include "ptx/compile/workers/worker.hpp"
#include "ptx/os/thread.hpp"

namespace gantry::workbench {
namespace {

Build build_variant(const Subject& subject, const Space& space, std::size_t variant,
                    detail::Worker& worker) {
    const std::string kernel = space.kernel(variant);
    if (!subject.source) {
        return subject.precompiled(kernel);
    }
    detail::Compiled compiled = compile_job(
        detail::make_job(*subject.source, with_variant(subject.options, kernel, space.parameters(),
                                                       space.values(variant))),
        &worker);
    const detail::Job job = compiled.job;
    const Image image = image_of(std::move(compiled), detail::chosen_arch(subject.options.arch));
    Build build = build_from_compile(image, kernel);
    if (job.use_cache && has_hidden_types(build.signature)) {
        // The image would compile this in the one process, and now finds it in the cache.
        compile_job(debug_job(job), &worker);
    }
    return build;
}

}  // namespace

std::optional<std::variant<Error, Build>> KeptBuilds::find(const Key& key) {
    const std::scoped_lock lock{mutex_};
    const auto found = builds_.find(key);
    return found == builds_.end() ? std::nullopt : std::optional{found->second};
}

void KeptBuilds::add(const Key& key, const std::variant<Error, Build>& build) {
    constexpr std::size_t most_code_bytes = std::size_t{1} << 28U;
    const std::scoped_lock lock{mutex_};
    if (bytes_ < most_code_bytes && builds_.emplace(key, build).second) {
        const Build* made = std::get_if<Build>(&build);
        bytes_ += made != nullptr ? made->code.size()
                                  : std::string_view{std::get<Error>(build).what()}.size();
    }
}

BuildQueue::BuildQueue(const Subject& subject, const Space& space,
                       const std::vector<std::size_t>& variants, unsigned jobs, bool is_eager,
                       KeptBuilds* kept)
    : subject_{&subject},
      space_{&space},
      kept_{kept},
      most_ahead_{4 * std::size_t{jobs}},
      ahead_{is_eager ? most_ahead_ : 1},
      wanted_{is_eager ? ahead_ : 0} {
    for (const std::size_t variant : variants) {
        if (groups_.empty() ||
            space.compiled_values(groups_.back().front()) != space.compiled_values(variant)) {
            groups_.emplace_back();
        }
        groups_.back().push_back(variant);
    }
    while (threads_.size() < std::min<std::size_t>(jobs, groups_.size())) {
        threads_.push_back(
            detail::start_thread([this](const std::stop_token& stop) { work(stop); }));
    }
}

void BuildQueue::work(const std::stop_token& stop) {
    detail::Worker worker;
    std::unique_lock lock{mutex_};
    while (changed_.wait(lock, stop, [this] {
        return begun_ < std::min(wanted_, groups_.size());
    }) && !stop.stop_requested()) {
        const std::size_t index = begun_++;
        lock.unlock();
        const KeptBuilds::Key key = space_->compiled_values(groups_[index].front());
        const auto build = [&]() -> std::variant<Error, Build> {
            try {
                if (auto earlier = kept_ == nullptr ? std::nullopt : kept_->find(key)) {
                    return std::move(*earlier);
                }
                return build_variant(*subject_, *space_, groups_[index].front(), worker);
            } catch (const Error& error) {
                return error;
            } catch (const std::bad_alloc&) {
                return Error{ErrorCode::library_missing, "the host is out of memory"};
            } catch (const std::exception& error) {
                return Error{ErrorCode::library_missing, error.what()};
            }
        }();
        if (kept_ != nullptr) {
            kept_->add(key, build);
        }
        lock.lock();
        ready_.emplace(index, Batch{groups_[index], build});
        changed_.notify_all();
    }
}

std::optional<Batch> BuildQueue::next() {
    std::unique_lock lock{mutex_};
    if (taken_ == groups_.size()) {
        return std::nullopt;
    }
    wanted_ = std::max(wanted_, taken_ + ahead_);
    ahead_ = std::min(2 * ahead_, most_ahead_);
    changed_.notify_all();
    changed_.wait(lock, [this] { return ready_.contains(taken_); });
    Batch batch = std::move(ready_.extract(taken_++).mapped());
    // That is no variant's doing, and must not be recorded as such.
    if (const Error* error = std::get_if<Error>(&batch.build);
        error != nullptr && error->code() == ErrorCode::library_missing) {
        throw Error{*error};
    }
    return batch;
}

BuildQueue::~BuildQueue() {
    // All are asked before any is waited for.
    std::ranges::for_each(threads_, &std::jthread::request_stop);
}

}  // namespace gantry::workbench
