#include "tools/workbench/run/output_checks.hpp"

#include "ptx/text/wording.hpp"

#include <gantry/error.hpp>

#include <fmt/core.h>

namespace gantry::workbench {

namespace {

/// Where the bytes that the kernel touches are not known, it is taken to touch them all.
std::size_t traffic_in(const Trial& trial, std::size_t index, const Region& region,
                       bool has_changed) {
    const std::size_t whole =
        region.layout.bytes() * (has_changed && region.start.fill != Fill::zeros ? 2 : 1);
    return index < trial.traffic.size() ? trial.traffic[index].value_or(whole) : whole;
}

}  // namespace

void judge_wrong(Outcome& outcome, const std::vector<std::string>& reasons) {
    if (!reasons.empty()) {
        outcome.verdict = Verdict::wrong;
        outcome.message.append(outcome.message.empty() ? "" : "\n")
            .append(detail::joined(reasons, "\n"));
    }
}

void OutputChecks::prepare(const Plan& plan, const DeviceRegions& regions) {
    plan_ = &plan;
    regions_ = &regions;
    uploaded_.clear();
}

void OutputChecks::look_at_regions(const Trial& trial, Outcome& outcome) {
    const bool has_results = std::ranges::count(plan_->regions, Use::result, &Region::use) != 0;
    const bool remembers = trial.shows_change || !trial.becomes_reference.empty();
    Outputs remembered;
    for (std::size_t i = 0; i < plan_->regions.size(); ++i) {
        const Region& region = plan_->regions[i];
        const auto memory = regions_->memory(i);
        if (!memory) {
            continue;
        }
        const bool has_changed = regions_->has_changed(i);
        if (region.variable.empty()) {
            outcome.traffic += traffic_in(trial, i, region, has_changed);
        }
        if (region.expected) {
            check_expected(region, *region.expected, *memory, outcome);
        }
        // Where some are said to be results, the rest may be working memory.
        if (region.use == Use::result || (region.use == Use::writable && !has_results)) {
            outcome.has_changed |= has_changed;
            compare_with_earlier(trial, region, *memory, outcome);
            if (remembers) {
                Buffer<char> copy = device_.allocate<char>(memory->size());
                device_.default_stream().copy(*memory, copy);
                remembered.emplace(region.name, Remembered{region.layout.text(), std::move(copy)});
            }
        }
        if (trial.delivers && (region.use == Use::result || has_changed)) {
            Preview& preview = outcome.outputs.emplace_back(
                preview_of(region.layout, reader_of(device_, *memory)));
            preview.name = region.name;
            preview.file =
                region.output.empty()
                    ? ""
                    : ArrayFile{.path = region.output, .member = region.output_member}.label();
        }
    }
    if (trial.shows_change) {
        last_run_ = std::move(remembered);
    } else if (remembers) {
        reference_ = std::move(remembered);
        reference_name_ = trial.becomes_reference;
    }
}

const Buffer<char>* OutputChecks::on_device(const Contents& expected) {
    const auto [place, is_new] = uploaded_.try_emplace(&expected);
    std::optional<Buffer<char>>& kept = place->second;
    try {
        if (is_new) {
            Buffer<char> copy = device_.allocate<char>(expected.file.layout.bytes());
            read_array(expected.file, [&](std::size_t at, std::string_view piece) {
                device_.upload(std::span{piece}, copy.view(at, piece.size()));
            });
            kept = std::move(copy);
        }
    } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory) {
            throw;
        }
    }
    return kept ? &*kept : nullptr;
}

void OutputChecks::check_expected(const Region& region, const Contents& expected,
                                  DeviceSpan<char> memory, Outcome& outcome) {
    const Layout& layout = expected.file.layout;
    // Bytes are compared as bytes, and a structured array has become the kernel's own structs.
    Layout own_layout = region.layout;
    own_layout.of_struct = layout.record ? own_layout.of_struct : StructLayout{};
    Comparer comparer{own_layout, (layout.record ? own_layout : layout).element.unit(),
                      plan_->tolerances};
    const std::size_t own_size = comparer.columns().stride;
    const std::size_t its_size = comparer.columns().reference_stride;
    std::string own;
    std::string its;
    // The addresses in it may change from one module to the next.
    const bool is_worth_keeping =
        expected.links.empty() && memory.size() >= DeviceComparison::least_bytes;
    if (const Buffer<char>* copy = is_worth_keeping ? on_device(expected) : nullptr) {
        comparison_->compare(comparer, memory, *copy);
    } else {
        produce(expected, layout, [&](std::size_t at, std::string_view piece) {
            apply_links(expected.links, regions_->addresses(), at, its.assign(piece));
            own.resize(piece.size() / its_size * own_size);
            reader_of(device_, memory)(at / its_size * own_size, own);
            comparer.add(at / its_size * own_size, own, its);
        });
    }
    const Comparison result =
        comparer.result(region.name, plan_->is_captured ? "the capture" : expected.file.label());
    if (result.wrong != 0) {
        judge_wrong(outcome, {difference_text(result)});
    }
    if (result.wrong != 0 || region.use == Use::result) {
        outcome.comparisons.push_back(result);
    }
}

void OutputChecks::compare_with_earlier(const Trial& trial, const Region& region,
                                        DeviceSpan<char> memory, Outcome& outcome) const {
    const std::string layout = region.layout.text();
    const auto compared = [&](const Remembered& earlier, const Tolerances& tolerances,
                              const std::string& name) {
        Comparer comparer{region.layout, region.layout.element.unit(), tolerances};
        comparison_->compare(comparer, memory, earlier.copy);
        return comparer.result(region.name, name);
    };
    if (const auto last = last_run_.find(region.name);
        trial.shows_change && last != last_run_.end() && last->second.layout == layout) {
        outcome.changes.push_back(compared(last->second, {0, 0}, "the last run"));
    }
    const auto reference = reference_.find(region.name);
    if (reference == reference_.end() || !trial.becomes_reference.empty()) {
        return;
    }
    if (reference->second.layout != layout) {
        judge_wrong(
            outcome,
            {fmt::format("{} is {}, and for {} it was {}; if it is working memory, name the real "
                         "output with out:",
                         detail::printable(region.name), layout, reference_name_,
                         reference->second.layout)});
        return;
    }
    const Comparison& result = outcome.comparisons.emplace_back(
        compared(reference->second, plan_->tolerances, reference_name_));
    if (result.wrong != 0) {
        judge_wrong(outcome, {difference_text(result)});
    }
}

}  // namespace gantry::workbench
