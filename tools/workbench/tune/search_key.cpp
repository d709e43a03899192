#include "tools/workbench/tune/search_key.hpp"

#include "launcher/tuning/compile_inputs.hpp"
#include "ptx/os/wire.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"

#include <unistd.h>

#include <array>

namespace gantry::workbench {
namespace {

std::string hash_of(std::string_view bytes) {
    return detail::to_hex(detail::digest_of(bytes));
}

/// A later release may hash more, which only means that it measures again.
std::string setup_of(const Subject& subject, const Plan& plan, const Build& build,
                     const TuneOptions& options) {
    detail::FieldWriter out;
    out(options.setup, subject.words.arguments, subject.words.variables, subject.words.references,
        subject.words.seed, subject.tolerances.relative, subject.tolerances.absolute,
        subject.options.arch, subject.options.options, subject.options.include_dirs,
        subject.options.fast_math, options.timing.runs, options.timing.warmups,
        options.timing.flushes_l2);
    for (const std::string& input : inputs_of(plan)) {
        const detail::FileStamp stamp = DataFile{input}.stamp();
        out(stamp.size, stamp.modified);
    }
    if (const auto compiler = detail::compiler_of(build.image)) {
        out(*compiler);
    }
    for (const auto& header : detail::headers_of(build.image)) {
        out(header.second);
    }
    return hash_of(out.bytes());
}

std::size_t problem_size_of(const Space& space, const Shape& usual) {
    Extent threads{};
    std::ranges::transform(usual.geometry.grid, usual.geometry.block, threads.begin(),
                           std::multiplies{});
    std::size_t size = 1;
    for (const std::int64_t count : space.cover().value_or(usual.cover.value_or(threads))) {
        size = __builtin_mul_overflow(size, count, &size) ? SIZE_MAX : size;
    }
    return size;
}

}  // namespace

detail::TuningSearch search_for(const Subject& subject, const Space& space, const Plan& plan,
                                const Build& build, const TuneOptions& options) {
    detail::TuningSearch search;
    search.kernel = subject.kernel;
    search.source = detail::clean_text(options.source_name);
    search.source_sha256 = hash_of(subject.source ? subject.source->code() : build.code);
    const std::vector<std::string> flags = detail::options_that_matter(subject.options);
    if (const auto headers = detail::header_sums_of(build.image)) {
        search.compiled_with = {flags, *headers};
    }
    // The host knows the kernel by its name and its source, even if neither was needed here.
    if (subject.capture && subject.kernel == subject.capture->launch.symbol) {
        const detail::CapturedLaunch& launch = subject.capture->launch;
        search.kernel = launch.kernel;
        if (launch.source && !subject.source &&
            build.image.name() == subject.capture->image.name()) {
            search.source_sha256 = hash_of(launch.source->code);
            if (const auto sums = header_sums_of(*launch.source, subject.options.headers)) {
                search.compiled_with = {flags, *sums};
            }
        }
    }
    search.defines = detail::define_texts(subject.options.defines);
    if (!detail::is_utf8(search.kernel) || !std::ranges::all_of(search.defines, detail::is_utf8)) {
        detail::fail(ErrorCode::bad_request,
                     "the kernel's name and each -D must be UTF-8, to be stored as JSON");
    }
    if (subject.gpu) {
        search.gpu = detail::clean_text(subject.gpu->name);
        search.arch = to_string(subject.gpu->arch);
    }
    search.problem_size = options.problem_size != 0
                              ? options.problem_size
                              : problem_size_of(space, subject.shape_for(plan, build));
    for (const auto& [name, value] : options.size) {
        search.sizes.emplace(name, std::stoull(value));
    }
    search.setup = setup_of(subject, plan, build, options);
    search.parameters = space.parameters();
    search.variant_count = space.size();
    return search;
}

std::string place_of(const detail::DeviceInfo& gpu) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    std::string place = host.data();
    for (const CUdevice_attribute which :
         {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID,
          CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID}) {
        place += fmt::format(" {}", detail::device_attribute(gpu.handle, which));
    }
    return hash_of(place).substr(0, 12);
}

}  // namespace gantry::workbench
