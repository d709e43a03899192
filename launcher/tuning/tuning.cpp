#include <gantry/tuning.hpp>

#include "launcher/tuning/results.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/digest.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/file.hpp"
#include "ptx/host/wording.hpp"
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
                     "{} was tuned with a grid, so it is not known how many elements a block "
                     "covers; tune it with --cover, or use config()",
                     detail::printable(tried.kernel));
    }
    const detail::Extent wanted = detail::extent_of(elements);
    detail::Geometry geometry = tried.geometry;
    // A negative one is left for the launch to refuse.
    geometry.grid = std::ranges::min(wanted) < 0
                        ? wanted
                        : detail::grid_to_cover(wanted, *tried.per_block, geometry.cluster);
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
    const std::string digest = detail::to_hex(detail::digest_of(source.code()));
    const auto distance = [&](const detail::Search& search) {
        const auto scale = [](std::size_t size) { return std::log1p(static_cast<double>(size)); };
        return std::pair{search.gpu != device.name(),
                         std::abs(scale(search.problem_size) - scale(problem_size))};
    };
    const detail::Search* nearest = nullptr;
    for (const detail::Search& search : state_->searches) {
        if (search.source_sha256 == digest && search.arch == device.arch() &&
            detail::condensed(search.kernel) == detail::condensed(kernel) &&
            search.defines == detail::define_texts(untuned(options.defines, search.parameters)) &&
            search.best() != nullptr &&
            (nearest == nullptr || distance(search) <= distance(*nearest))) {
            nearest = &search;
        }
    }
    if (nearest == nullptr) {
        return std::nullopt;
    }
    const detail::TriedVariant& tried = *nearest->best();
    return detail::Access::make<TunedVariant>(
        std::make_shared<const detail::ChosenVariant>(detail::ChosenVariant{
            nearest->parameters, nearest->problem_size, tried,
            with_variant(options, tried.kernel, nearest->parameters, tried.values)}));
}

}  // namespace gantry
