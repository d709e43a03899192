#include <gantry/tuning.hpp>

#include "launcher/driver/device_state.hpp"
#include "launcher/module/jit_target.hpp"
#include "launcher/tuning/compile_inputs.hpp"
#include "launcher/tuning/results.hpp"
#include "ptx/compile/compile.hpp"
#include "ptx/compile/flags.hpp"
#include "ptx/os/access.hpp"
#include "ptx/os/digest.hpp"
#include "ptx/os/file.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/log.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/demangle.hpp"
#include "ptx/types/spelling.hpp"

#include <algorithm>
#include <cmath>

namespace gantry {

struct detail::ChosenVariant {
    std::vector<TunedParameter> parameters;
    std::size_t problem_size;
    TriedVariant tried;
    CompileOptions options;
};

namespace {

/// In a search of version 1, a kernel's symbol or parameter list has `long long` for `int64_t`.
bool is_respelled(const detail::TuningSearch& search, const Source& source,
                  std::string_view kernel) {
    const auto plain = [](std::string_view name) {
        const std::string text =
            name.starts_with("_Z") ? detail::declaration_of(name) : std::string{name};
        return detail::condensed(detail::replaced(text, "long long", "long"));
    };
    return !search.compiled_with && source.code().find("long long") == std::string::npos &&
           search.best()->kernel == search.kernel && plain(kernel).ends_with(')') &&
           plain(search.kernel) == plain(kernel);
}

/// A search of version 1 has no record of its headers or options, so it cannot vouch for any.
bool suits_version_1(const detail::TuningSearch& search, const detail::Job& job,
                     const detail::Product& product, const CompileOptions& options) {
    if (header_sums(job, product.dependencies).empty() &&
        detail::options_that_matter(options).empty()) {
        return true;
    }
    detail::log_warning(
        "a search of {} is passed over, since it does not record its headers and options; run its "
        "gantry tune command again to add them",
        detail::printable(search.kernel));
    return false;
}

/// Only a compile tells which headers a source reads. The load that follows finds it in the cache.
bool reads_measured_headers(const Device& device, const Source& source,
                            const detail::TuningSearch& search,
                            const detail::ChosenVariant& chosen) {
    const auto [job, product] = detail::compile_job(detail::make_job(
        source, options_for(detail::Access::state(device)->context->device(), chosen.options)));
    if (!search.compiled_with) {
        return suits_version_1(search, job, product, chosen.options);
    }
    if (product.failure && product.failure->code() == ErrorCode::compile_failed) {
        return false;
    }
    check_succeeded(product);
    return has_headers(job, product.dependencies,
                       chosen.tried.headers.value_or(search.compiled_with->headers));
}

double distance_between(std::size_t size, std::size_t other) {
    return std::abs(std::log1p(static_cast<double>(size)) - std::log1p(static_cast<double>(other)));
}

/// A search at an infinite distance does not match.
std::optional<TunedVariant> nearest_best(
    const detail::TuningFile& file, const Device& device, const Source& source,
    std::string_view kernel, const CompileOptions& options,
    const std::function<double(const detail::TuningSearch&)>& distance) {
    const std::string digest = detail::to_hex(detail::digest_of(source.code()));
    const std::vector<std::string> given = detail::options_that_matter(options);
    std::vector<const detail::TuningSearch*> suited;
    for (const detail::TuningSearch& search : file.searches) {
        if (search.source_sha256 == digest && search.arch == device.arch() &&
            search.best() != nullptr && std::isfinite(distance(search)) &&
            (detail::condensed(search.kernel) == detail::condensed(kernel) ||
             is_respelled(search, source, kernel)) &&
            search.defines == detail::define_texts(untuned(options.defines, search.parameters)) &&
            (!search.compiled_with || search.compiled_with->options == given)) {
            suited.push_back(&search);
        }
    }
    std::ranges::sort(suited, {}, [&](const detail::TuningSearch* search) {
        const std::size_t tried = search->variants.size();
        return std::tuple{search->gpu != device.name(), distance(*search),
                          tried >= search->variant_count ? 0 : SIZE_MAX - tried,
                          &file.searches.back() - search};
    });
    for (const detail::TuningSearch* search : suited) {
        detail::TriedVariant tried = *search->best();
        if (is_respelled(*search, source, kernel)) {
            tried.kernel = kernel;
        }
        const auto chosen = std::make_shared<const detail::ChosenVariant>(detail::ChosenVariant{
            search->parameters, search->problem_size, tried,
            with_variant(options, tried.kernel, search->parameters, tried.values)});
        if (reads_measured_headers(device, source, *search, *chosen)) {
            return detail::Access::make<TunedVariant>(chosen);
        }
    }
    return std::nullopt;
}

}  // namespace

const std::string& TunedVariant::kernel_name() const noexcept {
    return state_->tried.kernel;
}

const CompileOptions& TunedVariant::options() const noexcept {
    return state_->options;
}

LaunchConfig TunedVariant::cover(Dim3 elements) const {
    const detail::TriedVariant& tried = state_->tried;
    if (!tried.per_block) {
        detail::fail(ErrorCode::bad_request,
                     "{} was tuned with a grid, or with a parameter in --cover, so it is not known "
                     "how many elements a block covers; tune it with --cover and --per-thread, or "
                     "use config()",
                     detail::printable(tried.kernel));
    }
    const detail::Extent wanted = detail::extent_of(elements);
    detail::LaunchShape geometry = tried.geometry;
    // A negative one is left for the launch to refuse.
    geometry.grid = std::ranges::min(wanted) < 0
                        ? wanted
                        : detail::grid_to_cover(wanted, *tried.per_block,
                                                geometry.cluster.value_or(detail::Extent{1, 1, 1}));
    return launch_config_of(geometry);
}

LaunchConfig TunedVariant::config() const {
    return launch_config_of(state_->tried.geometry);
}

const std::string& TunedVariant::value(std::string_view parameter) const {
    const auto& all = state_->parameters;
    const auto found = std::ranges::find(all, parameter, &detail::TunedParameter::name);
    if (found == all.end()) {
        detail::fail(ErrorCode::not_found, "the search of {} had no parameter called {}",
                     detail::printable(kernel_name()), detail::printable(parameter));
    }
    return state_->tried.values[static_cast<std::size_t>(found - all.begin())];
}

std::size_t TunedVariant::problem_size() const noexcept {
    return state_->problem_size;
}

double TunedVariant::microseconds() const noexcept {
    return state_->tried.times.median;
}

TuningResults TuningResults::read(const std::filesystem::path& path) {
    return TuningResults{std::make_shared<const detail::TuningFile>(
        detail::parse_tuning(detail::read_file(path, detail::max_tuning_bytes), path.native()))};
}

std::optional<TunedVariant> TuningResults::best(const Device& device, const Source& source,
                                                std::string_view kernel, std::size_t problem_size,
                                                const CompileOptions& options) const {
    return nearest_best(*state_, device, source, kernel, options,
                        [&](const detail::TuningSearch& search) {
                            return distance_between(search.problem_size, problem_size);
                        });
}

std::optional<TunedVariant> TuningResults::best(const Device& device, const Source& source,
                                                std::string_view kernel,
                                                const std::vector<NamedSize>& sizes,
                                                const CompileOptions& options) const {
    return nearest_best(
        *state_, device, source, kernel, options, [&](const detail::TuningSearch& search) {
            double distance = search.sizes.size() == sizes.size() ? 0 : HUGE_VAL;
            for (const auto& [name, value] : sizes) {
                const auto own = search.sizes.find(name);
                distance +=
                    own == search.sizes.end() ? HUGE_VAL : distance_between(own->second, value);
            }
            return distance;
        });
}

}  // namespace gantry
