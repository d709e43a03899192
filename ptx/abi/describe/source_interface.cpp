#include "ptx/abi/describe/source_interface.hpp"

#include "ptx/abi/describe/describe.hpp"
#include "ptx/abi/describe/launches.hpp"
#include "ptx/abi/describe/source_text.hpp"
#include "ptx/abi/lock/lock_file.hpp"
#include "ptx/compile/cache/cache.hpp"
#include "ptx/compile/compile.hpp"
#include "ptx/compile/flags.hpp"
#include "ptx/compile/host_code/cpp_tokens.hpp"
#include "ptx/compile/host_code/outline.hpp"
#include "ptx/compile/nvrtc.hpp"
#include "ptx/image/image.hpp"
#include "ptx/image/param_offsets.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/types/type_text.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

namespace gantry::abi {
namespace {

using detail::Arch;
using detail::is_any_of;
using detail::Tokens;

constexpr std::string_view arch_macro = "__CUDA_ARCH__";

/// How a source asks for the architecture.
struct ArchUses {
    std::set<unsigned>
        steps{};  ///< of `__CUDA_ARCH__`, from which a comparison gives another answer
    bool has_others{false};
    bool has_features{false};  ///< of one chip or family
};

/// The 900 of `__CUDA_ARCH__ >= 900`, if nothing around it takes part in the comparison.
std::optional<unsigned> number_compared(Tokens before, Tokens after) {
    const auto is_joint = [](std::string_view sign, std::string_view next) {
        return sign == next && is_any_of(sign, {"&", "|"});
    };
    const std::size_t signs = after.size() > 1 && after[1] == "=" ? 2 : 1;
    if (before.empty() || after.size() <= signs || !is_any_of(after[0], {"<", ">", "=", "!"})) {
        return std::nullopt;
    }
    const std::string_view digits = after[signs];
    const Tokens rest = after.subspan(signs + 1);
    unsigned number = 0;
    const bool is_number =
        std::from_chars(digits.begin(), digits.end(), number).ptr == digits.end() &&
        !digits.starts_with('0');
    const bool starts = is_any_of(before.back(), {"if", "elif", "("}) ||
                        (before.size() > 1 && is_joint(before.back(), before.end()[-2]));
    const bool ends = rest.empty() || is_any_of(rest[0], {")", "?"}) ||
                      (rest.size() > 1 && is_joint(rest[0], rest[1]));
    return is_number && starts && ends ? std::optional{number} : std::nullopt;
}

bool asks_if_defined(Tokens before) {
    before = before.first(before.size() - (!before.empty() && before.back() == "(" ? 1 : 0));
    return !before.empty() && is_any_of(before.back(), {"defined", "ifdef", "ifndef"});
}

void note_word(ArchUses& uses, std::string_view word) {
    const auto has = [&](std::string_view part) { return word.find(part) != std::string::npos; };
    uses.has_features =
        uses.has_features || has("__CUDA_ARCH_FEAT") || has("_SPECIFIC__") || has("_HAS_FEATURE");
    uses.has_others = uses.has_others || has("CUDA_ARCH") || has("PTX_ARCH") ||
                      has("NV_IS_EXACTLY_") || has("NV_PROVIDES_") || has("NV_TARGET_");
}

void note_tokens(ArchUses& uses, Tokens tokens) {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (tokens[i] != arch_macro) {
            note_word(uses, tokens[i]);
        } else if (const auto number = number_compared(tokens.first(i), tokens.subspan(i + 1))) {
            const std::string_view sign = tokens[i + 1];
            const bool has_equals = tokens[i + 2] == "=";
            if (sign != (has_equals ? "<" : ">")) {
                uses.steps.insert(*number);
            }
            if (sign != (has_equals ? ">" : "<")) {
                uses.steps.insert(*number + 1);
            }
        } else if (!asks_if_defined(tokens.first(i))) {
            uses.has_others = true;
        }
    }
}

ArchUses uses_in(const detail::Job& job, std::span<const std::string> texts) {
    ArchUses uses;
    for (const std::string& flag : job.flags) {
        note_word(uses, flag);
    }
    for (std::string_view text : texts) {
        std::vector<std::string_view> code;
        for (std::string_view token; !(token = detail::take_token_or_directive(text)).empty();) {
            if (token.starts_with('#')) {
                note_tokens(uses, detail::words_of_directive(token));
            } else {
                code.push_back(token);
            }
        }
        note_tokens(uses, code);
    }
    return uses;
}

/// Where such a parameter goes depends on the architecture.
bool has_over_aligned_parameter(const Signature& kernel) {
    return std::ranges::any_of(detail::Access::state(kernel)->alignments,
                               [](std::size_t one) { return one > detail::max_natural_alignment; });
}

std::vector<unsigned> architecture_numbers() {
    std::vector<unsigned> numbers;
    std::ranges::copy_if(
        detail::nvrtc_info().architectures, std::back_inserter(numbers),
        [oldest = detail::chosen_arch({}).number](unsigned number) { return number >= oldest; });
    std::ranges::sort(numbers);
    return numbers;
}

void add_feature_architectures(std::vector<std::string>& names) {
    const bool has_families = detail::nvrtc_info().version >= detail::CudaVersion{12, 9};
    for (const unsigned number : architecture_numbers()) {
        if (number >= 90) {
            names.push_back(to_string(Arch{number, "a"}));
        }
        if (number >= 100 && has_families) {
            names.push_back(to_string(Arch{number, "f"}));
        }
    }
}

std::vector<std::string> plain_architectures() {
    std::vector<std::string> names;
    for (const unsigned number : architecture_numbers()) {
        names.push_back(to_string(Arch{number}));
    }
    return names;
}

/// The architectures at which a source's interface may change, judging by one compile of it. There
/// are some twenty in all, and most sources give no cause to try a second.
std::vector<std::string> architectures_to_try(const detail::Job& job,
                                              std::span<const std::string> texts,
                                              std::span<const detail::Dependency> headers,
                                              const Image& image) {
    const ArchUses uses = uses_in(job, texts);
    std::vector<std::string> names;
    if (uses.has_others || uses.has_features ||
        std::ranges::any_of(image.kernels(), has_over_aligned_parameter)) {
        names = plain_architectures();
    }
    if (uses.has_features) {
        add_feature_architectures(names);
    }
    const std::vector<unsigned> numbers = architecture_numbers();
    for (const unsigned step : uses.steps) {
        const auto first =
            std::ranges::find_if(numbers, [&](unsigned number) { return 10 * number >= step; });
        if (first != numbers.end()) {
            names.push_back(to_string(Arch{*first}));
        }
    }
    // The toolkit's headers have macros and types for what a GPU can do, and later ones do more.
    const auto is_toolkits = [](const detail::Dependency& header) {
        return header.root >= detail::Root::toolkit && header.content;
    };
    if (std::ranges::any_of(headers, is_toolkits) && !numbers.empty()) {
        names.push_back(to_string(Arch{numbers.back()}));
    }
    sort_architectures(names);
    return names;
}

using detail::Product;

/// Part of the cache key. Raise it whenever the same source would get another description.
constexpr unsigned describe_recipe = 7;

/// Each pointer in a chain of structs takes one more compile.
constexpr int max_pointer_depth = 32;

std::string encoded(const SourceInterface& source, const detail::Arch& arch) {
    const Interface& interface = source.interface;
    return detail::wire_bytes(build_text({{to_string(arch)}, interface}), interface.constants,
                              interface.open_templates, interface.untold_alignments,
                              source.architectures_to_try, source.compiler);
}

SourceInterface decoded(std::string_view bytes, std::string_view name) {
    detail::FieldReader in{bytes};
    SourceInterface source{parse_build(in.read<std::string>(), name).interface, {}};
    in(source.interface.constants, source.interface.open_templates,
       source.interface.untold_alignments, source.architectures_to_try, source.compiler);
    return source;
}

Image image_for(const detail::Job& job, Product product, const detail::Arch& arch) {
    return narrowed(image_of({job, std::move(product)}, arch), arch, to_string(arch));
}

Interface interface_of(const detail::Job& job, const Image& image, const SourceNames& names,
                       SideCompiler& compiler) {
    FactFinder finder{job, image, compiler};
    for (int depth = 0; depth <= max_pointer_depth + 1; ++depth) {
        auto [interface, routes] = describe(image, finder.facts(), names);
        if (!finder.learn(routes)) {
            return std::move(interface);
        }
    }
    detail::fail(ErrorCode::bad_input, "{} has a chain of more than {} structs behind pointers",
                 job.name, max_pointer_depth);
}

Product described(detail::Job job, const detail::Arch& arch, detail::Worker& worker) {
    SideCompiler compiler{worker};
    Product first = compiler.product_of(job);
    job.header_search.compiler = first.compiler;
    Image image = image_for(job, std::move(first), arch);
    const std::vector<std::string> texts = users_texts(job, compiler.dependencies());

    // nvcc has made every instance that host code asks for.
    auto [missing, open_templates] = job.header_search.compiler == Compiler::nvcc
                                         ? LaunchedInstances{}
                                         : launched_instances(job, texts, image, compiler);
    if (!missing.empty()) {
        detail::Job whole = job;
        std::ranges::copy(missing, std::back_inserter(whole.instances));
        // A name does not choose among overloads, as a launch does.
        if (Product product = compiler.product_of(whole); !product.failure) {
            job = std::move(whole);
            image = image_for(job, std::move(product), arch);
        } else {
            for (const std::string& instance : missing) {
                open_templates.emplace(detail::unscoped(instance));
            }
        }
    }
    SourceInterface source{interface_of(job, image, names_in(texts, job.flags), compiler),
                           architectures_to_try(job, texts, compiler.dependencies(), image),
                           job.header_search.compiler};
    source.interface.open_templates = std::move(open_templates);
    return {.dependencies = compiler.dependencies(),
            .answer = encoded(source, arch),
            .is_repeatable = compiler.is_repeatable()};
}

}  // namespace

std::set<std::string> architectures_before_changes(
    const std::map<std::string, const Interface*>& known) {
    std::set<std::string> names;
    const Interface* last = nullptr;
    std::string before;
    // An unchanged source is not to cost the opening of NVRTC.
    for (std::string& name :
         known.size() > 1 ? plain_architectures() : std::vector<std::string>{}) {
        if (const auto found = known.find(name); found != known.end()) {
            if (last != nullptr && *last != *found->second) {
                names.insert(before);
            }
            last = found->second;
        }
        before = std::move(name);
    }
    return names;
}

SourceInterface describe_source(const detail::Job& job, const detail::Arch& arch,
                                detail::Worker& worker) {
    const auto make = [&] { return described(job, arch, worker); };
    const std::string purpose =
        fmt::format("interface {} for {}", describe_recipe, to_string(arch));
    const detail::CacheQuery query{detail::digest_of(detail::wire_bytes(purpose, key_of(job))),
                                   job.name, &job.header_search,
                                   detail::deadline_after(job.time_limit)};
    return decoded((job.use_cache ? cached(query, make) : make()).answer, job.name);
}

}  // namespace gantry::abi
