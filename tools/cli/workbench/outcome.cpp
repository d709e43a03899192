#include "tools/cli/workbench/outcome.hpp"

#include "ptx/check/verdicts.hpp"
#include "ptx/text/wording.hpp"
#include "tools/cli/byte_map.hpp"
#include "tools/cli/json_output.hpp"
#include "tools/program/program.hpp"
#include "tools/workbench/tune/reports.hpp"

#include <fmt/core.h>

namespace gantry::cli {
namespace {

using detail::counted;
using detail::printable;
using workbench::time_text;

void print_geometry(const detail::LaunchShape& geometry) {
    using workbench::extent_text;
    fmt::print("grid {}, block {}{}{}{}\n", extent_text(geometry.grid), extent_text(geometry.block),
               geometry.cluster ? ", cluster " + extent_text(*geometry.cluster) : "",
               geometry.shared_bytes != 0 ? fmt::format(", {} of dynamic shared memory",
                                                        counted(geometry.shared_bytes, "byte"))
                                          : "",
               geometry.is_cooperative ? ", cooperative" : "");
}

void print_dry_run(const RunReport& report) {
    constexpr std::array fills{"zeros", "counting from 0", "random", "from ", "as given"};
    fmt::print("{}", byte_map(report.build->signature, dry_block(report)));
    for (const workbench::Region& region : report.plan->regions) {
        fmt::print(
            "{}: {}, {}{}{}{}\n", printable(region.name), region.layout.text(),
            fills.at(static_cast<std::size_t>(region.start.fill)),
            printable(region.start.file.label()), region.output.empty() ? "" : ", to ",
            printable(region.output.empty() ? ""
                                            : workbench::ArrayFile{.path = region.output,
                                                                   .member = region.output_member}
                                                  .label()));
    }
    for (const BoundsVerdict& one : report.bounds) {
        if (one.verdict == Bounds::unknown) {
            fmt::print("The bounds of {} are unknown: {}.\n", printable(one.name), one.reason);
        }
    }
    fmt::print("Everything fits{}. Nothing was launched, and the addresses are made up.\n",
               report.is_for_any_gpu ? " the largest GPU; --arch checks another" : "");
}

void print_output(const workbench::Preview& output, bool is_written) {
    fmt::print("{}: {} [{}{}{}]", printable(output.name), output.layout.text(),
               detail::joined(output.first, ", "), output.last.empty() ? "" : ", ..., ",
               detail::joined(output.last, ", "));
    if (!output.last.empty() && !output.least.empty()) {
        fmt::print(", from {} to {}", output.least, output.most);
    }
    if (output.not_numbers != 0) {
        fmt::print(", {} NaN", output.not_numbers);
    }
    if (!output.file.empty()) {
        fmt::print(", {} {}", is_written ? "in" : "not written to", printable(output.file));
    }
    fmt::print("\n");
}

void print_times(const RunReport& report, const detail::KernelTimes& times) {
    const workbench::Outcome& outcome = report.outcome;
    fmt::print("time: {}", time_text(times.median));
    if (times.runs > 1) {
        fmt::print(", the median of {} runs; the middle half took {} to {}", times.runs,
                   time_text(times.lower_quartile), time_text(times.upper_quartile));
    }
    if (const auto& last = report.last_times) {
        const bool is_clear = times.upper_quartile < last->lower_quartile ||
                              times.lower_quartile > last->upper_quartile;
        const std::string change =
            fmt::format("{:+.1f}%", 100 * ((times.median / last->median) - 1));
        fmt::print("\n      {} from {}{}",
                   is_clear
                       ? coloured(change, times.median < last->median ? Colour::green : Colour::red)
                       : change,
                   time_text(last->median), is_clear ? "" : ", within the spread");
    }
    if (outcome.traffic != 0) {
        const double speed = static_cast<double>(outcome.traffic) / times.median * 1e6;
        fmt::print("\nmemory: {:.1f} GB/s for {}, {:.0f}% of the peak of {:.0f} GB/s", speed / 1e9,
                   counted(outcome.traffic, "byte"), 100 * speed / outcome.peak_bytes_per_second,
                   outcome.peak_bytes_per_second / 1e9);
    }
    const auto& [registers, local_bytes, spills, occupancy] = outcome.usage;
    fmt::print("\nresources: {}, {}, {} of local memory, {:.0f}% occupancy\n",
               counted(registers, "register"), counted(spills, "spill instruction"),
               counted(local_bytes, "byte"), 100 * occupancy);
}

Json array_json(const std::string& name, const workbench::Layout& layout) {
    return {{"name", name}, {"type", layout.element.name()}, {"shape", layout.shape}};
}

Json comparisons_json(const std::vector<workbench::Comparison>& comparisons) {
    const auto difference = [](const std::optional<workbench::Difference>& one) {
        return one ? Json{{"place", one->place},
                          {"value", one->value},
                          {"expected", one->expected},
                          {"error", one->error}}
                   : Json{};
    };
    Json list = Json::array();
    for (const workbench::Comparison& one : comparisons) {
        list.push_back({{"name", one.name},
                        {"against", one.against},
                        {"rtol", one.relative},
                        {"atol", one.absolute},
                        {"count", one.count},
                        {"wrong", one.wrong},
                        {"first", difference(one.first)},
                        {"worst", difference(one.worst)}});
    }
    return list;
}

void add_results(Json& json, const workbench::Outcome& outcome) {
    json["outputs"] = Json::array();
    for (const workbench::Preview& output : outcome.outputs) {
        Json entry = array_json(output.name, output.layout);
        entry.update(
            {{"file", text_or_null(outcome.verdict == detail::Verdict::right ? output.file : "")},
             {"first", output.first},
             {"last", output.last},
             {"min", text_or_null(output.least)},
             {"max", text_or_null(output.most)},
             {"nans", output.not_numbers}});
        json["outputs"].push_back(std::move(entry));
    }
    json["unwritten"] = Json::array();
    for (const workbench::Unwritten& one : outcome.unwritten) {
        if (one.count != 0) {
            json["unwritten"].push_back(
                {{"name", one.name}, {"count", one.count}, {"first", text_or_null(one.first)}});
        }
    }
    json["comparisons"] = comparisons_json(outcome.comparisons);
    json["changes"] = comparisons_json(outcome.changes);
    json["timing"] = nullptr;
    if (const auto& times = outcome.times) {
        json["timing"] = {{"median_us", times->median},
                          {"lower_quartile_us", times->lower_quartile},
                          {"upper_quartile_us", times->upper_quartile},
                          {"runs", times->runs},
                          {"bytes", outcome.traffic},
                          {"gb_per_s", static_cast<double>(outcome.traffic) / times->median / 1e3},
                          {"peak_gb_per_s", outcome.peak_bytes_per_second / 1e9},
                          {"registers", outcome.usage.registers},
                          {"local_bytes", outcome.usage.local_bytes},
                          {"spill_instructions", outcome.usage.spill_instructions},
                          {"occupancy", outcome.usage.occupancy}};
    }
}

}  // namespace

std::vector<std::byte> dry_block(const RunReport& report) {
    std::vector<std::uint64_t> addresses;
    while (addresses.size() < report.plan->regions.size()) {
        addresses.push_back(0x1000 * (addresses.size() + 1));
    }
    return block_for(*report.plan, report.build->signature, addresses);
}

void print_run_text(const RunReport& report) {
    const workbench::Outcome& outcome = report.outcome;
    const bool is_right = outcome.verdict == detail::Verdict::right;
    if (!is_right && outcome.verdict != detail::Verdict::wrong) {
        tell_failure(outcome.message);
        return;
    }
    print_geometry(outcome.geometry);
    if (report.gpu.empty()) {
        print_dry_run(report);
    }
    for (const workbench::Preview& output : outcome.outputs) {
        print_output(output, is_right);
    }
    for (const workbench::Comparison& change : outcome.changes) {
        fmt::print("{}\n", change.wrong == 0 ? printable(change.name) + " is as in the last run"
                                             : detail::clean_lines(difference_text(change)));
    }
    for (const workbench::Comparison& one : outcome.comparisons) {
        if (one.wrong == 0) {
            fmt::print("{} {} {} in {}\n", printable(one.name), coloured("matches", Colour::green),
                       printable(one.against), counted(one.count, "value"));
        }
    }
    if (!is_right) {
        fmt::print("{} {}\n", coloured("FAILED:", Colour::red),
                   detail::clean_lines(outcome.message));
    } else if (outcome.times) {
        print_times(report, *outcome.times);
    }
}

void print_run_head(const workbench::Size& size) {
    for (const Define& one : size) {
        fmt::print("{:>10} ", printable(one.name));
    }
    fmt::print("{:>16} {:>10} {:>10} {:>8}  result\n", "grid", "block", "time", "GB/s");
}

void print_run_row(const RunReport& report) {
    const workbench::Outcome& outcome = report.outcome;
    const bool is_right = outcome.verdict == detail::Verdict::right;
    const bool has_shape = is_right || outcome.verdict == detail::Verdict::wrong;
    const double time = is_right && outcome.times ? outcome.times->median : 0;
    for (const Define& one : report.size) {
        fmt::print("{:>10} ", one.value);
    }
    std::string result = outcome.comparisons.empty() ? "ran" : coloured("matches", Colour::green);
    if (!is_right) {
        result = fmt::format(
            "{}\n    {}",
            coloured(detail::verdict_words.at(static_cast<std::size_t>(outcome.verdict)),
                     Colour::red),
            detail::hanging(detail::clean_lines(outcome.message), 4));
    } else if (report.gpu.empty()) {
        result = "fits";
    }
    fmt::print(
        "{:>16} {:>10} {:>10} {:>8}  {}\n",
        has_shape ? workbench::extent_text(outcome.geometry.grid) : "",
        has_shape ? workbench::extent_text(outcome.geometry.block) : "",
        time > 0 ? time_text(time) : "",
        time > 0 ? fmt::format("{:.1f}", static_cast<double>(outcome.traffic) / time / 1e3) : "",
        result);
}

Json run_json(const RunReport& report) {
    const workbench::Outcome& outcome = report.outcome;
    const bool has_run =
        outcome.verdict == detail::Verdict::right || outcome.verdict == detail::Verdict::wrong;
    Json json{{"kernel", report.build->signature.name()},
              {"symbol", report.build->signature.symbol()},
              {"gpu", text_or_null(report.gpu)},
              {"verdict", detail::verdict_words.at(static_cast<std::size_t>(outcome.verdict))},
              {"message", text_or_null(outcome.message)},
              {"grid", has_run ? Json(outcome.geometry.grid) : Json{}},
              {"block", has_run ? Json(outcome.geometry.block) : Json{}},
              {"shared_bytes", outcome.geometry.shared_bytes},
              {"buffers", Json::array()}};
    for (const workbench::Region& region : report.plan->regions) {
        json["buffers"].push_back(array_json(region.name, region.layout));
    }
    json["bounds"] = Json::array();
    for (const BoundsVerdict& one : report.bounds) {
        json["bounds"].push_back({{"name", one.name}, {"verdict", detail::word_for(one.verdict)}});
    }
    if (report.gpu.empty()) {
        json["bytes"] = hex_digits(dry_block(report));
    } else {
        add_results(json, outcome);
    }
    for (const Define& one : report.size) {
        json["sizes"][one.name] = std::stoull(one.value);
    }
    return json;
}

}  // namespace gantry::cli
