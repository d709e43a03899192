#include "launcher/tuning/results.hpp"

#include "ptx/types/spelling.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace gantry::detail {

bool TuningSearch::is_same_as(const TuningSearch& other) const {
    const auto key = [](const TuningSearch& one) {
        return std::tie(one.kernel, one.source_sha256, one.defines, one.gpu, one.arch,
                        one.problem_size, one.sizes, one.setup, one.parameters);
    };
    return key(*this) == key(other);
}

const TriedVariant* TuningSearch::best() const {
    const TriedVariant* best = nullptr;
    for (const TriedVariant& variant : variants) {
        if (variant.verdict == Verdict::right &&
            (best == nullptr || variant.times.median < best->times.median)) {
            best = &variant;
        }
    }
    return best;
}

void TuningFile::merge(const TuningSearch& search) {
    const auto same =
        std::ranges::find_if(searches, [&](auto& one) { return one.is_same_as(search); });
    if (same == searches.end()) {
        searches.push_back(search);
        return;
    }
    std::rotate(same, same + 1, searches.end());
    // The same setup means the same headers, so a search of version 1 learns them here.
    if (!searches.back().compiled_with) {
        searches.back().compiled_with = search.compiled_with;
    }
    std::vector<TriedVariant>& variants = searches.back().variants;
    std::set<std::vector<std::string>> known;
    for (const TriedVariant& variant : variants) {
        known.insert(variant.values);
    }
    std::ranges::copy_if(search.variants, std::back_inserter(variants),
                         [&](const TriedVariant& one) { return known.insert(one.values).second; });
}

std::vector<std::string> define_texts(const std::vector<Define>& defines) {
    std::vector<std::string> texts;
    texts.reserve(defines.size());
    for (const auto& [name, value] : defines) {
        texts.push_back(std::string{name}.append("=").append(value));
    }
    std::ranges::sort(texts);
    return texts;
}

std::vector<Define> untuned(std::vector<Define> defines,
                            const std::vector<TunedParameter>& parameters) {
    std::erase_if(defines, [&](const Define& define) {
        return std::ranges::any_of(parameters, [&](const TunedParameter& one) {
            return one.kind == TunedAs::macro && one.name == define.name;
        });
    });
    return defines;
}

CompileOptions with_instance_of(CompileOptions options, std::string_view kernel) {
    if (kernel.ends_with(')')) {
        kernel = without_last_group(kernel, '(', ')');
    }
    if (kernel.ends_with('>') && std::ranges::count(options.instantiate, kernel) == 0) {
        options.instantiate.emplace_back(kernel);
    }
    return options;
}

CompileOptions with_variant(CompileOptions options, std::string_view kernel,
                            const std::vector<TunedParameter>& parameters,
                            const std::vector<std::string>& values) {
    options.defines = untuned(std::move(options.defines), parameters);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].kind == TunedAs::macro) {
            options.defines.push_back({parameters[i].name, values[i]});
        }
    }
    return with_instance_of(std::move(options), kernel);
}

}  // namespace gantry::detail
