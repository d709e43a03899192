#include "tools/workbench/tune/space.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/arrays/array.hpp"
#include "tools/workbench/plan/words.hpp"

#include <numeric>
#include <set>

namespace gantry::workbench {
namespace {

using detail::printable;
using detail::TunedAs;
using detail::TunedParameter;

constexpr std::size_t max_combinations_looked_at = 25'000'000;

/// Replaces each whole identifier among a kernel's template arguments by what `change` gives.
template <class Change>
std::string with_identifiers(std::string_view kernel, const Change& change) {
    std::string text{kernel.substr(0, kernel.find('<'))};
    for (kernel.remove_prefix(text.size()); !kernel.empty();) {
        const std::string_view word{kernel.begin(),
                                    std::ranges::find_if_not(kernel, detail::is_identifier_char)};
        text += word.empty() ? std::string(1, kernel.front()) : change(std::string{word});
        kernel.remove_prefix(std::max<std::size_t>(word.size(), 1));
    }
    return text;
}

TunedParameter parameter_from(const std::string& word, const std::string& kernel) {
    const std::string name = word.substr(0, word.find('='));
    if (name == word || !detail::is_identifier(name) || !detail::is_utf8(name)) {
        detail::fail(ErrorCode::bad_request,
                     "--param takes NAME=VALUES, as in TILE=1,2,4, not '{}'", printable(word));
    }
    const bool is_in_kernel = with_identifiers(kernel, [&](const std::string& one) {
                                  return one == name ? "" : one;
                              }) != kernel;
    return {name, is_in_kernel ? TunedAs::template_argument : TunedAs::macro,
            values_in(word.substr(name.size() + 1), name)};
}

Extent block_in(const std::string& value) {
    const auto block = plain_extent(value);
    if (!block || std::ranges::min(*block) < 1 || std::ranges::max(*block) > UINT16_MAX) {
        detail::fail(ErrorCode::bad_request,
                     "--blocks has '{}', which is no block such as 256 or 16x16", value);
    }
    return *block;
}

}  // namespace

Space::Space(const SpaceWords& words, const ShapeWords& shape, Constants constants)
    : kernel_{words.kernel}, constants_{std::move(constants)} {
    for (const std::string& word : words.parameters) {
        add(parameter_from(word, kernel_));
    }
    const std::size_t names_before_block = constants_.scope.names.size();
    const bool has_nothing = parameters_.empty() && shape.block.empty();
    if (!words.blocks.empty() || has_nothing) {
        add({"block", TunedAs::block,
             values_in(words.blocks.empty() ? "32..1024*2" : words.blocks, "--blocks")});
    }
    if (parameters_.empty()) {
        detail::fail(ErrorCode::bad_request,
                     "there is nothing to tune: give --param, or --blocks in place of --block");
    }
    std::vector<Expression> constraints;
    constraints.reserve(words.constraints.size());
    for (const std::string& text : words.constraints) {
        constraints.emplace_back(text, constants_.scope);
    }
    cover_ = rule_.emplace(shape, constants_.scope).cover(constants_.values);
    if (rule_->cover_needs_more_than(names_before_block)) {
        detail::fail(ErrorCode::bad_request,
                     "--cover counts elements and not blocks, so it cannot depend on the block; "
                     "give --grid, or for threads that take several elements each, --per-thread");
    }
    does_cover_vary_ = rule_->cover_needs_more_than(constants_.values.size());
    list_variants(constraints);
    if (count_ == 0) {
        detail::fail(ErrorCode::bad_request, "no variant meets every --where");
    }
}

void Space::add(TunedParameter parameter) {
    Scope& scope = constants_.scope;
    if (std::ranges::count(scope.names, parameter.name) != 0) {
        detail::fail(ErrorCode::bad_request,
                     "{} is given twice, by -D, --size, --param or --blocks", parameter.name);
    }
    if (parameters_.size() == detail::max_tuned_parameters) {
        detail::fail(ErrorCode::bad_request, "a search has at most {} parameters",
                     parameters_.size());
    }
    scope.names.push_back(parameter.name);
    if (parameter.kind == TunedAs::block) {
        scope.names.insert(scope.names.end(), {"block_x", "block_y", "block_z"});
    }
    auto& terms = terms_.emplace_back();
    for (const std::string& value : parameter.values) {
        if (parameter.kind == TunedAs::block) {
            const Extent block = block_in(value);
            terms.push_back({{static_cast<std::int64_t>(detail::volume(block))},
                             {block[0]},
                             {block[1]},
                             {block[2]}});
        } else {
            terms.push_back({scope.term_for(value)});
        }
    }
    parameters_.push_back(std::move(parameter));
}

void Space::list_variants(const std::vector<Expression>& constraints) {
    std::vector<Term> known = constants_.values;
    std::vector<Choice> row;
    std::size_t looked_at = 0;
    // A constraint is tried as soon as its names have values, which cuts off whole branches.
    const std::function<void(std::size_t)> extend = [&](std::size_t tried_below) {
        if (++looked_at > max_combinations_looked_at || count_ > max_variants) {
            detail::fail(ErrorCode::bad_request,
                         "the search has more than {} variants, or more than {} before --where; "
                         "give fewer values",
                         max_variants, max_combinations_looked_at);
        }
        const std::size_t size = known.size();
        for (const Expression& one : constraints) {
            if (one.names_needed() >= tried_below && one.names_needed() <= size &&
                one.evaluate(known) == 0) {
                return;
            }
        }
        if (row.size() == terms_.size()) {
            choices_.insert(choices_.end(), row.begin(), row.end());
            ++count_;
            return;
        }
        const auto& values = terms_[row.size()];
        for (row.push_back(0); row.back() < values.size(); ++row.back()) {
            std::ranges::copy(values[row.back()], std::back_inserter(known));
            extend(size + 1);
            known.resize(size);
        }
        row.pop_back();
    };
    extend(0);
}

std::span<const Space::Choice> Space::choices(std::size_t variant) const {
    return std::span{choices_}.subspan(variant * parameters_.size(), parameters_.size());
}

std::vector<std::string> Space::values(std::size_t variant) const {
    std::vector<std::string> chosen;
    for (const Choice choice : choices(variant)) {
        chosen.push_back(parameters_[chosen.size()].values[choice]);
    }
    return chosen;
}

std::string Space::kernel(std::size_t variant) const {
    return with_identifiers(kernel_, [&](const std::string& name) {
        const auto found = std::ranges::find(parameters_, name, &TunedParameter::name);
        return found == parameters_.end() || found->kind != TunedAs::template_argument
                   ? name
                   : found->values[choices(
                         variant)[static_cast<std::size_t>(found - parameters_.begin())]];
    });
}

std::vector<std::string> Space::compiled_values(std::size_t variant) const {
    std::vector<std::string> all = values(variant);
    all.resize(all.size() - (parameters_.back().kind == TunedAs::block ? 1 : 0));
    return all;
}

std::vector<Term> Space::terms_of(std::size_t variant) const {
    std::vector<Term> known = constants_.values;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
        std::ranges::copy(terms_[i][choices(variant)[i]], std::back_inserter(known));
    }
    return known;
}

Constants Space::constants(std::size_t variant) const {
    Constants all = constants_;
    all.values = terms_of(variant);
    return all;
}

Shape Space::shape(std::size_t variant, const Shape& usual) const {
    const std::vector<Term> known = terms_of(variant);
    std::optional<Extent> block;
    if (parameters_.back().kind == TunedAs::block) {
        block = block_in(values(variant).back());
    }
    return rule_->shape(known, usual, block);  // NOLINT(bugprone-unchecked-optional-access)
}

std::vector<std::size_t> Space::shuffled(std::uint64_t seed) const {
    std::vector<std::size_t> order(count_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t variant) { return random_at(seed, variant); });
    return order;
}

std::string variant_text(const std::vector<TunedParameter>& parameters,
                         const std::vector<std::string>& values) {
    std::vector<std::string> settings(values.size());
    std::ranges::transform(parameters, values, settings.begin(),
                           [](const TunedParameter& one, const std::string& value) {
                               return printable(fmt::format("{}={}", one.name, value));
                           });
    return detail::joined(settings, " ");
}

}  // namespace gantry::workbench
