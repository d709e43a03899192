#include "launcher/tuning/results.hpp"
#include "ptx/os/file.hpp"
#include "ptx/text/json_reader.hpp"
#include "ptx/text/text_encoding.hpp"
#include "ptx/text/wording.hpp"

#include <fmt/core.h>

namespace gantry::detail {
namespace {

constexpr JsonFormat tuning_format{"gantry-tuning", "tuning file", 2};

Extent read_extent(const JsonNode& node, std::size_t least, std::size_t most) {
    const std::vector<JsonNode> counts = node.elements();
    Extent extent{};
    if (counts.size() != extent.size()) {
        node.refuse("is not three numbers");
    }
    std::ranges::transform(counts, extent.begin(), [&](const JsonNode& count) {
        if (count.number(most) < least) {
            count.refuse("is 0");
        }
        return static_cast<std::int64_t>(count.number(most));
    });
    return extent;
}

void read_measurement(const JsonNode& node, TriedVariant& variant) {
    node.allow_only({"values", "verdict", "kernel", "grid", "block", "cluster", "per_block",
                     "shared_bytes", "cooperative", "median_us", "lower_quartile_us",
                     "upper_quartile_us", "runs", "registers", "local_bytes", "spill_instructions",
                     "occupancy", "headers"});
    const auto count = [&](std::string_view key) { return node.at(key).number(UINT32_MAX); };
    variant.kernel = node.at("kernel").text();
    variant.geometry.grid = read_extent(node.at("grid"), 0, INT32_MAX);
    variant.geometry.block = read_extent(node.at("block"), 1, INT32_MAX);
    variant.geometry.shared_bytes = count("shared_bytes");
    variant.geometry.is_cooperative = node.at("cooperative").flag();
    if (const auto cluster = node.find("cluster")) {
        variant.geometry.cluster = read_extent(*cluster, 1, INT32_MAX);
    }
    if (const auto per_block = node.find("per_block")) {
        variant.per_block = read_extent(*per_block, 1, INT64_MAX);
    }
    variant.times = {node.at("median_us").amount(), node.at("lower_quartile_us").amount(),
                     node.at("upper_quartile_us").amount(), count("runs")};
    variant.usage = {count("registers"), count("local_bytes"), count("spill_instructions"),
                     node.at("occupancy").amount()};
}

TriedVariant read_variant(const JsonNode& node, const std::vector<TunedParameter>& parameters) {
    TriedVariant variant;
    const JsonNode values = node.at("values");
    if (values.members().size() != parameters.size()) {
        values.refuse("does not have one value for each parameter");
    }
    for (const TunedParameter& parameter : parameters) {
        variant.values.push_back(values.at(parameter.name).text());
    }
    if (const auto headers = node.find("headers")) {
        variant.headers = headers->texts();
    }
    variant.verdict = node.at("verdict").choice<Verdict>(verdict_words);
    if (variant.verdict == Verdict::right) {
        read_measurement(node, variant);
    } else {
        node.allow_only({"values", "verdict", "message", "headers"});
        variant.message = node.at("message").text();
    }
    return variant;
}

TuningSearch read_search(const JsonNode& node) {
    node.allow_only({"kernel", "source", "source_sha256", "defines", "gpu", "arch", "problem_size",
                     "sizes", "setup", "parameters", "variant_count", "variants", "options",
                     "headers"});
    TuningSearch search;
    search.kernel = node.at("kernel").text();
    search.source = node.at("source").text();
    search.source_sha256 = node.at("source_sha256").text();
    search.defines = node.at("defines").texts();
    search.gpu = node.at("gpu").text();
    search.arch = node.at("arch").text();
    search.problem_size = node.at("problem_size").number(SIZE_MAX);
    if (const auto sizes = node.find("sizes")) {
        for (const JsonNode& size : sizes->members()) {
            search.sizes.emplace(size.key(), size.number(SIZE_MAX));
        }
    }
    search.setup = node.at("setup").text();
    search.variant_count = node.at("variant_count").number(SIZE_MAX);
    if (node.find("options") || node.find("headers")) {
        search.compiled_with = {node.at("options").texts(), node.at("headers").texts()};
    }
    const JsonNode parameters = node.at("parameters");
    for (const JsonNode& entry : parameters.elements()) {
        entry.allow_only({"name", "kind", "values"});
        TunedParameter& parameter = search.parameters.emplace_back();
        parameter.name = entry.at("name").text();
        parameter.kind = entry.at("kind").choice<TunedAs>(tuned_as_words);
        parameter.values = entry.at("values").texts();
        if (std::ranges::count(search.parameters, parameter.name, &TunedParameter::name) != 1) {
            entry.refuse("repeats a name");
        }
        if (search.parameters.size() > max_tuned_parameters) {
            parameters.refuse(fmt::format("has more than {}", max_tuned_parameters));
        }
    }
    const JsonNode variants = node.at("variants");
    for (const JsonNode& entry : variants.elements()) {
        search.variants.push_back(read_variant(entry, search.parameters));
    }
    return search;
}

using Stored = nlohmann::ordered_json;

Stored variant_json(const TriedVariant& variant, const std::vector<TunedParameter>& parameters) {
    Stored json{{"values", Stored::object()},
                {"verdict", verdict_words.at(static_cast<std::size_t>(variant.verdict))}};
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        json["values"][parameters[i].name] = variant.values[i];
    }
    if (variant.headers) {
        json["headers"] = *variant.headers;
    }
    if (variant.verdict != Verdict::right) {
        json["message"] = variant.message;
        return json;
    }
    json.update({{"median_us", variant.times.median},
                 {"lower_quartile_us", variant.times.lower_quartile},
                 {"upper_quartile_us", variant.times.upper_quartile},
                 {"runs", variant.times.runs},
                 {"kernel", variant.kernel},
                 {"grid", variant.geometry.grid},
                 {"block", variant.geometry.block},
                 {"shared_bytes", variant.geometry.shared_bytes},
                 {"cooperative", variant.geometry.is_cooperative},
                 {"registers", variant.usage.registers},
                 {"local_bytes", variant.usage.local_bytes},
                 {"spill_instructions", variant.usage.spill_instructions},
                 {"occupancy", variant.usage.occupancy}});
    if (variant.geometry.cluster) {
        json["cluster"] = *variant.geometry.cluster;
    }
    if (variant.per_block) {
        json["per_block"] = *variant.per_block;
    }
    return json;
}

std::string list_text(const std::vector<std::string>& entries) {
    return entries.empty() ? "[]" : hanging("[\n" + joined(entries, ",\n"), 2) + "\n]";
}

/// Each parameter and variant is one line.
std::string search_text(const TuningSearch& search) {
    Stored head{{"kernel", search.kernel},
                {"source", search.source},
                {"source_sha256", search.source_sha256},
                {"defines", search.defines},
                {"gpu", search.gpu},
                {"arch", search.arch},
                {"problem_size", search.problem_size},
                {"setup", search.setup},
                {"variant_count", search.variant_count}};
    if (!search.sizes.empty()) {
        head["sizes"] = search.sizes;
    }
    if (search.compiled_with) {
        head["options"] = search.compiled_with->options;
        head["headers"] = search.compiled_with->headers;
    }
    std::string text = "{";
    for (const auto& entry : head.items()) {
        text += fmt::format("\n\"{}\": {},", entry.key(), entry.value().dump());
    }
    std::vector<std::string> parameters;
    for (const auto& [name, kind, values] : search.parameters) {
        const char* word = tuned_as_words.at(static_cast<std::size_t>(kind));
        parameters.push_back(Stored{{"name", name}, {"kind", word}, {"values", values}}.dump());
    }
    std::vector<std::string> variants;
    variants.reserve(search.variants.size());
    for (const TriedVariant& variant : search.variants) {
        variants.push_back(variant_json(variant, search.parameters).dump());
    }
    text += fmt::format("\n\"parameters\": {},\n\"variants\": {}", list_text(parameters),
                        list_text(variants));
    return hanging(text, 2) + "\n}";
}

}  // namespace

TuningFile parse_tuning(std::string_view bytes, std::string_view name) {
    check_size_limit(name, bytes.size(), max_tuning_bytes);
    TuningFile file;
    read_stored_json(decode_text(bytes, name), name, tuning_format, [&](const JsonNode& root) {
        root.allow_only({"format", "version", "searches"});
        const JsonNode searches = root.at("searches");
        for (const JsonNode& search : searches.elements()) {
            file.searches.push_back(read_search(search));
        }
    });
    return file;
}

std::string tuning_text(const TuningFile& file) {
    std::vector<std::string> searches(file.searches.size());
    std::ranges::transform(file.searches, searches.begin(), search_text);
    const bool fits_version_1 = std::ranges::none_of(file.searches, [](const TuningSearch& search) {
        return search.compiled_with || !search.sizes.empty() ||
               std::ranges::count(search.variants, Verdict::out_of_bounds,
                                  &TriedVariant::verdict) != 0;
    });
    return hanging(fmt::format("{{\n\"format\": \"{}\",\n\"version\": {},\n\"searches\": {}",
                               tuning_format.tag, fits_version_1 ? 1 : tuning_format.version,
                               list_text(searches)),
                   2) +
           "\n}\n";
}

}  // namespace gantry::detail
