#include "ptx/types/enums.hpp"

#include "ptx/text/characters.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/spelling.hpp"
#include "ptx/types/struct_names.hpp"
#include "ptx/types/type_text.hpp"

#include <gantry/detail/argument_type.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace gantry::detail {
namespace {

std::string without_style(std::string_view name) {
    return lower_case(replaced(name, "_", ""));
}

bool are_one_name(std::string_view one, std::string_view other) {
    return without_style(one) == without_style(other);
}

/// A copy may follow another style: `linear`, `kLinear` and `FILTER_LINEAR`, or `mul` and
/// `multiply`.
bool are_called_alike(std::string_view one, std::string_view other) {
    std::string shorter = without_style(one);
    std::string longer = without_style(other);
    if (shorter.size() > longer.size()) {
        std::swap(shorter, longer);
    }
    const std::string_view stem =
        std::string_view{shorter}.substr(shorter.size() > 3 && shorter.starts_with('k') ? 1 : 0);
    return longer.ends_with(stem) || (stem.size() >= 3 && longer.starts_with(stem));
}

/// Whether one of the words in `mode_count` or `NumModes` is this one, which is in lower case.
bool has_word(std::string_view name, std::string_view word) {
    const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
    std::string words = "_";
    for (const char c : name) {
        words += is_lower(words.back()) && !is_lower(c) ? std::string{'_', c} : std::string{c};
    }
    return lower_case(words + '_').find(fmt::format("_{}_", word)) != std::string::npos;
}

/// Such as `mode_count`, which moves when the kernel's enum gains an enumerator. Beside a `min` or
/// a `sum`, a `max` or a `count` is an operation.
bool is_end_mark(const Enumerator& one, const std::vector<Enumerator>& all) {
    constexpr std::array marks{"count", "num", "size", "total", "max", "last", "end"};
    const auto is_operation = [](const Enumerator& other) {
        return has_word(other.name, "min") || has_word(other.name, "sum");
    };
    return std::ranges::any_of(marks, [&](const char* mark) { return has_word(one.name, mark); }) &&
           one.value == std::ranges::max_element(all, {}, &Enumerator::value)->value &&
           std::ranges::none_of(all, is_operation);
}

}  // namespace

std::vector<Enumerator> enumerators_in(std::string_view mention) {
    // g++ ends with `= {Mode::a, (Mode)1}]`, and clang with `= <Mode::a, 1>]`.
    const std::size_t start = mention.find(" = ");
    if (start == std::string_view::npos || mention.size() < start + 6) {
        return {};
    }
    const auto values = list_items(mention.substr(start + 4, mention.size() - start - 6));
    std::vector<Enumerator> found;
    for (std::size_t i = 0; values.size() == tried_value_count && i < values.size(); ++i) {
        const std::string_view name = values[i].substr(values[i].rfind(':') + 1);
        // A value that the enum cannot hold comes round to an earlier one.
        if (is_identifier(name) && name != "true" && name != "false" &&
            std::ranges::count(found, name, &Enumerator::name) == 0) {
            found.push_back({std::string{name}, tried_value(i)});
        }
    }
    return found;
}

std::optional<std::string> enum_difference(const Type& host, const Type& device) {
    if (!host.enumerators || !device.enumerators) {
        return std::nullopt;
    }
    const std::size_t bits = 8 * std::min({host.size, device.size, sizeof(std::uint64_t)});
    const auto low_bits = [&](const Enumerator& one) {
        return bits == 0 ? 0 : static_cast<std::uint64_t>(one.value) << (64 - bits);
    };
    std::multimap<std::uint64_t, const Enumerator*> by_value;
    std::map<std::string, const Enumerator*> by_name;
    for (const Enumerator& their : *device.enumerators) {
        by_value.emplace(low_bits(their), &their);
        by_name.emplace(without_style(their.name), &their);
    }
    std::optional<std::string> first_other;
    std::ptrdiff_t agreement = 0;
    for (const Enumerator& our : *host.enumerators) {
        const auto at_value = by_value.equal_range(low_bits(our));
        const auto any_is = [&](const auto& is_like) {
            return std::any_of(at_value.first, at_value.second, [&](const auto& one) {
                return is_like(one.second->name, our.name);
            });
        };
        if (const auto namesake = by_name.find(without_style(our.name));
            namesake != by_name.end() && !any_is(are_one_name)) {
            const Enumerator& their = *namesake->second;
            if (!is_end_mark(our, *host.enumerators) || !is_end_mark(their, *device.enumerators)) {
                return fmt::format("has {} = {}, and the kernel's has {} = {}", printable(our.name),
                                   our.value, printable(their.name), their.value);
            }
        } else if (any_is(are_called_alike)) {
            ++agreement;
        } else if (at_value.first != at_value.second && !is_end_mark(our, *host.enumerators)) {
            --agreement;
            first_other = first_other.value_or(
                fmt::format("has {} = {}, where the kernel's {} has {}", printable(our.name),
                            our.value, printable(TypeText{device.spelling}.name),
                            printable(at_value.first->second->name)));
        }
    }
    // An enum may rename its enumerators and stay the same. One of another scope needs most alike.
    const bool is_of_another_scope = has_own_name(host) && has_own_name(device) &&
                                     TypeText{host.spelling}.name != TypeText{device.spelling}.name;
    return is_of_another_scope && agreement <= 0 ? first_other : std::nullopt;
}

}  // namespace gantry::detail
