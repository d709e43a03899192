#include "tools/workbench/tune/reports.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/plan/shape.hpp"
#include "tools/workbench/plan/sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace gantry::workbench {
namespace {

using detail::TriedVariant;

/// A spreadsheet would run a cell that starts as a formula does, even in quotes or after blanks.
std::string csv_cell(std::string text) {
    const std::size_t first = text.find_first_not_of(' ');
    if (first != std::string::npos && !whole_number(text) &&
        (text.find_first_of("=+-@") == first || static_cast<unsigned char>(text[first]) < ' ')) {
        text.insert(0, 1, '\'');
    }
    return text.find_first_of(",;\"\t\r\n") == std::string::npos
               ? text
               : fmt::format("\"{}\"", detail::replaced(text, "\"", "\"\""));
}

std::string csv_row(std::vector<std::string> cells) {
    std::ranges::transform(cells, cells.begin(), csv_cell);
    return detail::joined(cells, ",") + "\r\n";
}

std::vector<std::string> measured_cells(const TriedVariant& variant) {
    const auto& [median, lower, upper, runs] = variant.times;
    const auto& [registers, local_bytes, spills, occupancy] = variant.usage;
    const auto real = [](double number) { return fmt::format("{:.3f}", number); };
    std::vector<std::string> cells{real(median),
                                   real(lower),
                                   real(upper),
                                   std::to_string(runs),
                                   extent_text(variant.geometry.grid),
                                   extent_text(variant.geometry.block),
                                   std::to_string(registers),
                                   std::to_string(local_bytes),
                                   std::to_string(spills),
                                   real(occupancy)};
    if (variant.verdict != detail::Verdict::right) {
        std::ranges::fill(cells, "");
    }
    cells.insert(cells.begin(),
                 detail::verdict_words.at(static_cast<std::size_t>(variant.verdict)));
    cells.push_back(variant.message);
    return cells;
}

}  // namespace

std::vector<const TriedVariant*> ranked(const detail::TuningSearch& search) {
    std::vector<const TriedVariant*> order(search.variants.size());
    std::ranges::transform(search.variants, order.begin(),
                           [](const TriedVariant& one) { return &one; });
    std::ranges::sort(order, {}, [](const TriedVariant* one) {
        return std::tuple{one->verdict, one->times.median, one};
    });
    return order;
}

std::string time_text(double microseconds) {
    const auto digits = [](double value, const char* unit) {
        return fmt::format("{:.{}f} {}", value, value < 100 ? 2 : 1, unit);
    };
    if (microseconds < 1e3) {
        return digits(microseconds, "µs");
    }
    return microseconds < 1e6 ? digits(microseconds / 1e3, "ms") : digits(microseconds / 1e6, "s");
}

std::string size_text(const detail::TuningSearch& search) {
    Size size;
    for (const auto& [name, value] : search.sizes) {
        size.push_back({name, std::to_string(value)});
    }
    return size.empty() ? fmt::format("size {}", search.problem_size) : size_text(size);
}

std::string csv_report(const detail::TuningFile& file) {
    std::vector<std::string> head{"search", "kernel", "source", "gpu", "problem_size"};
    std::map<std::string, std::size_t> columns;
    for (const detail::TuningSearch& search : file.searches) {
        for (const detail::TunedParameter& parameter : search.parameters) {
            if (columns.emplace(parameter.name, head.size()).second) {
                head.push_back(parameter.name);
            }
        }
    }
    for (const detail::TuningSearch& search : file.searches) {
        for (const auto& size : search.sizes) {
            if (columns.emplace(size.first, head.size()).second) {
                head.push_back(size.first);
            }
        }
    }
    const std::size_t width = head.size();
    head.insert(head.end(), {"verdict", "median_us", "lower_quartile_us", "upper_quartile_us",
                             "runs", "launch_grid", "launch_block", "registers", "local_bytes",
                             "spill_instructions", "occupancy", "message"});
    std::string text = csv_row(head);
    std::size_t number = 0;
    for (const detail::TuningSearch& search : file.searches) {
        const std::vector<std::string> start{std::to_string(++number), search.kernel, search.source,
                                             search.gpu, std::to_string(search.problem_size)};
        for (const TriedVariant* variant : ranked(search)) {
            std::vector<std::string> cells = start;
            cells.resize(width);
            for (const auto& [name, value] : search.sizes) {
                cells[columns.at(name)] = std::to_string(value);
            }
            for (std::size_t i = 0; i < variant->values.size(); ++i) {
                cells[columns.at(search.parameters[i].name)] = variant->values[i];
            }
            std::ranges::move(measured_cells(*variant), std::back_inserter(cells));
            text += csv_row(std::move(cells));
        }
    }
    return text;
}

}  // namespace gantry::workbench
