#include "tools/abi/describe/source_interface.hpp"

#include "ptx/compile/cache/cache.hpp"
#include "ptx/compile/compile.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/image/image.hpp"
#include "tools/abi/describe/describe.hpp"
#include "tools/abi/describe/device_names.hpp"
#include "tools/abi/lock/lock_file.hpp"

namespace gantry::abi {
namespace {

using detail::Product;

/// To be raised when one source would be described otherwise than before.
constexpr unsigned describe_recipe = 2;

/// Each pointer in a chain of structs takes one more compile.
constexpr int max_pointer_depth = 32;

/// As a cache entry holds it: its log is a lock's build, and its instances are the constants.
Product described(const detail::Job& job, const detail::Arch& arch, detail::Worker& worker) {
    detail::Compiled compiled = compile_job(job, &worker);
    Sources sources{compiled.product.dependencies, compiled.product.is_repeatable};
    const Image image = narrowed(image_of(std::move(compiled), arch), arch, to_string(arch));
    const auto device_names = device_names_in(job, sources.dependencies);
    Learner learner{job, image, worker, sources};
    for (int depth = 0; depth <= max_pointer_depth + 1; ++depth) {
        auto [interface, routes] = describe(image, learner.facts(), device_names);
        if (learner.learn(routes)) {
            continue;
        }
        Product product{.dependencies = std::move(sources.dependencies),
                        .is_repeatable = sources.is_repeatable};
        for (const std::string& name : interface.constants) {
            product.instances.try_emplace(name);
        }
        product.log = build_text({{to_string(arch)}, std::move(interface)});
        return product;
    }
    detail::fail(ErrorCode::bad_input, "{} has a chain of more than {} structs behind pointers",
                 job.name, max_pointer_depth);
}

}  // namespace

Interface describe_source(const detail::Job& job, const detail::Arch& arch,
                          detail::Worker& worker) {
    const auto make = [&] { return described(job, arch, worker); };
    const std::string purpose =
        fmt::format("interface {} for {}", describe_recipe, to_string(arch));
    const detail::CacheQuery query{
        detail::digest_of(detail::WireWriter{}.text(purpose).digest(key_of(job)).bytes()), job.name,
        &job.surroundings, detail::deadline_after(job.time_limit)};
    const Product product = job.use_cache ? cached(query, make) : make();
    Interface interface = parse_build(product.log, job.name).interface;
    for (const auto& entry : product.instances) {
        interface.constants.insert(entry.first);
    }
    return interface;
}

}  // namespace gantry::abi
