#include "ptx/os/wire.hpp"
#include "ptx/output/markup.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/plan/shape.hpp"
#include "tools/workbench/tune/reports.hpp"
#include "tools/workbench/tune/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace gantry::workbench {
namespace {

using detail::TriedVariant;
using detail::TuningSearch;
using detail::Verdict;
using fmt::arg;
using Variants = std::span<const TriedVariant* const>;

/// Above these a browser is slow, and the CSV file has them all.
constexpr std::size_t most_rows = 500;
constexpr std::size_t most_dots = 3000;

constexpr std::string_view report_style =
#include "report.css.inc"
    ;
constexpr std::string_view report_parts =
#include "report.html.inc"
    ;

/// A part of report.html with its fields filled in. Text from a user goes through `xml_text` first.
template <class... Fields>
std::string report_part(std::string_view name, const Fields&... fields) {
    const std::string mark = fmt::format("<!-- {} -->\n", name);
    const std::string_view rest = report_parts.substr(report_parts.find(mark) + mark.size());
    return fmt::vformat(rest.substr(0, rest.find("\n<!--")), fmt::make_format_args(fields...));
}

/// Times on a logarithmic axis, since the slowest variant may take a hundred times the fastest.
class TimeAxis {
public:
    static constexpr double top = 10;
    static constexpr double bottom = 220;

    TimeAxis(double fastest, double slowest)
        : low_{scale(fastest) - 0.03}, high_{scale(slowest) + 0.03} {}

    [[nodiscard]] double height_of(double time) const {
        return std::lerp(bottom, top, (scale(time) - low_) / (high_ - low_));
    }

    /// `part` is 0 at the bottom and 1 at the top.
    [[nodiscard]] double time_at(double part) const {
        return std::exp(std::lerp(low_, high_, part));
    }

private:
    static double scale(double time) { return std::log(std::clamp(time, 1e-3, 1e15)); }

    double low_;
    double high_;
};

std::string short_label(const std::string& value, std::size_t room) {
    if (value.size() <= room) {
        return xml_text(value);
    }
    // Not inside a character.
    while (room > 0 && (static_cast<unsigned char>(value[room]) & 0xc0U) == 0x80) {
        --room;
    }
    return xml_text(value.substr(0, room)) + "…";
}

struct Dot {
    std::size_t place;  ///< among the plot's values
    double time;
    std::string title;
};

/// The dots come from the fastest on, and a line joins the fastest at each value.
std::string plot(const std::string& name, const std::vector<std::string>& values,
                 const std::vector<Dot>& dots, bool marks_fastest) {
    constexpr double left = 72;
    constexpr double width = 320;
    const TimeAxis axis{dots.front().time, dots.back().time};
    const double step = width / static_cast<double>(std::max<std::size_t>(values.size(), 1));
    const auto x_of = [&](std::size_t place) {
        return left + (step * (static_cast<double>(place) + 0.5));
    };
    std::string svg;
    for (const double part : {0.0, 0.25, 0.5, 0.75, 1.0}) {
        const double y = axis.height_of(axis.time_at(part));
        svg += report_part("time label", arg("left", left), arg("right", left + width), arg("y", y),
                           arg("text_x", left - 6), arg("text_y", y + 4),
                           arg("time", time_text(axis.time_at(part))));
    }
    const auto labelled = detail::divide_up<std::size_t>(values.size(), 8);
    const auto room = static_cast<std::size_t>(step * static_cast<double>(labelled) / 8);
    for (std::size_t i = 0; i < values.size(); i += labelled) {
        svg += report_part("value label", arg("x", x_of(i)),
                           arg("value", short_label(values[i], room)));
    }
    std::map<double, double> fastest;
    const std::size_t every = detail::divide_up(dots.size(), most_dots);
    // The fastest is drawn last, and so on top.
    for (std::size_t i = dots.size(); i-- > 0;) {
        const auto& [place, time, title] = dots[i];
        const double y = fastest[x_of(place)] = axis.height_of(time);
        if (i % every == 0) {
            svg += report_part(i == 0 && marks_fastest ? "best dot" : "dot", arg("x", x_of(place)),
                               arg("y", y), arg("variant", xml_text(title)),
                               arg("time", time_text(time)));
        }
    }
    std::string points;
    for (const auto& [x, y] : fastest) {
        points += fmt::format("{:.1f},{:.1f} ", x, y);
    }
    return report_part("plot", arg("name", xml_text(name)), arg("points", points),
                       arg("marks", svg));
}

std::string parameter_plot(const TuningSearch& search, std::size_t index, Variants right) {
    const detail::TunedParameter& parameter = search.parameters[index];
    std::map<std::string_view, std::size_t> places;
    for (const std::string& value : parameter.values) {
        places.emplace(value, places.size());
    }
    std::vector<Dot> dots;
    for (const TriedVariant* one : right) {
        const bool is_drawn = dots.size() % detail::divide_up(right.size(), most_dots) == 0;
        dots.push_back({places[one->values[index]], one->times.median,
                        is_drawn ? variant_text(search.parameters, one->values) : ""});
    }
    return plot(parameter.name, parameter.values, dots, true);
}

/// The latest search at each size that has a right variant.
using BySize =
    std::map<std::pair<std::size_t, std::map<std::string, std::size_t>>, const TuningSearch*>;

std::string sizes_section(const BySize& searches) {
    std::vector<std::string> labels;
    std::vector<Dot> dots;
    std::string rows;
    for (const auto& [size, search] : searches) {
        const std::string best = variant_text(search->parameters, search->best()->values);
        const double time = search->best()->times.median;
        dots.push_back({labels.size(), time, fmt::format("{}, {}", size_text(*search), best)});
        labels.push_back(size.second.empty()
                             ? std::to_string(size.first)
                             : fmt::format("{}", fmt::join(std::views::values(size.second), "x")));
        rows += report_part("size row", arg("size", xml_text(size_text(*search))),
                            arg("best", xml_text(best)), arg("time", time_text(time)));
    }
    std::ranges::sort(dots, {}, [](const Dot& one) { return std::pair{one.time, one.place}; });
    const TuningSearch& any = *searches.begin()->second;
    const std::string names = fmt::format("{}", fmt::join(std::views::keys(any.sizes), " x "));
    return report_part("sizes", arg("kernel", xml_text(any.kernel)), arg("count", searches.size()),
                       arg("source", xml_text(any.source)), arg("gpu", xml_text(any.gpu)),
                       arg("rows", rows),
                       arg("plot", plot(names.empty() ? "size" : names, labels, dots, false)));
}

/// One for each kernel that has searches at several sizes.
std::string sizes_sections(const detail::TuningFile& file) {
    std::map<std::string, BySize> kernels;
    for (const TuningSearch& search : file.searches) {
        if (search.best() != nullptr) {
            const auto names = std::views::keys(search.sizes);
            kernels[detail::wire_bytes(search.kernel, search.source_sha256, search.defines,
                                       search.gpu, std::vector(names.begin(), names.end()))]
                   [{search.problem_size, search.sizes}] = &search;
        }
    }
    std::string html;
    for (const auto& [key, searches] : kernels) {
        html += searches.size() > 1 ? sizes_section(searches) : "";
    }
    return html;
}

/// A part with a table of variants. `row_of` takes a variant and the cells of its values.
template <class Row, class... Fields>
std::string part_with_table(std::string_view name, const TuningSearch& search, Variants variants,
                            const Row& row_of, const Fields&... fields) {
    std::string parameters;
    for (const detail::TunedParameter& parameter : search.parameters) {
        parameters += report_part("parameter", arg("name", xml_text(parameter.name)));
    }
    std::string rows;
    for (const TriedVariant* variant : variants.first(std::min(variants.size(), most_rows))) {
        std::string values;
        for (const std::string& value : variant->values) {
            values += report_part("value", arg("value", xml_text(value)));
        }
        rows += row_of(*variant, values);
    }
    const std::string more =
        variants.size() <= most_rows
            ? ""
            : report_part("more rows", arg("count", variants.size() - most_rows));
    return report_part(name, arg("parameters", parameters), arg("rows", rows), arg("more", more),
                       fields...);
}

std::string right_section(const TuningSearch& search, Variants right) {
    const TriedVariant& best = *right.front();
    std::string plots;
    for (std::size_t i = 0; i < search.parameters.size(); ++i) {
        plots += parameter_plot(search, i, right);
    }
    const auto row = [&](const TriedVariant& one, const std::string& values) {
        return report_part(
            "right row", arg("values", values), arg("median", time_text(one.times.median)),
            arg("lower", time_text(one.times.lower_quartile)),
            arg("upper", time_text(one.times.upper_quartile)),
            arg("ratio", one.times.median / best.times.median),
            arg("grid", extent_text(one.geometry.grid)),
            arg("block", extent_text(one.geometry.block)), arg("registers", one.usage.registers),
            arg("spills", one.usage.spill_instructions),
            arg("occupancy", 100 * one.usage.occupancy));
    };
    return part_with_table("right variants", search, right, row, arg("plots", plots),
                           arg("best", xml_text(variant_text(search.parameters, best.values))),
                           arg("time", time_text(best.times.median)));
}

std::string other_row(const TriedVariant& one, const std::string& values) {
    return report_part(
        "other row", arg("values", values),
        arg("verdict", detail::verdict_words.at(static_cast<std::size_t>(one.verdict))),
        arg("why", xml_lines(one.message)));
}

std::string section(const TuningSearch& search) {
    const std::vector<const TriedVariant*> all = ranked(search);
    const auto right_count = static_cast<std::size_t>(
        std::ranges::count(search.variants, Verdict::right, &TriedVariant::verdict));
    std::string html = report_part(
        "search", arg("kernel", xml_text(search.kernel)), arg("source", xml_text(search.source)),
        arg("with", search.defines.empty() ? "" : " with "),
        arg("defines", xml_text(detail::joined(search.defines, " "))),
        arg("gpu", xml_text(search.gpu)), arg("arch", xml_text(search.arch)),
        arg("size", xml_text(size_text(search))), arg("tried", all.size()),
        arg("count", search.variant_count),
        arg("right", right_count == 1 ? "1 is" : fmt::format("{} are", right_count)));
    if (right_count != 0) {
        html += right_section(search, Variants{all}.first(right_count));
    }
    if (right_count != all.size()) {
        html += part_with_table("other variants", search, Variants{all}.subspan(right_count),
                                other_row);
    }
    return html;
}

}  // namespace

std::string html_report(const detail::TuningFile& file) {
    std::string searches = sizes_sections(file);
    for (std::size_t i = file.searches.size(); i-- > 0;) {
        searches += section(file.searches[i]);
    }
    return report_part("page", arg("style", report_style), arg("searches", searches));
}

}  // namespace gantry::workbench
