#include "tools/workbench/arrays/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace gantry::workbench {

using detail::Kind;
using detail::NumberFormat;
using detail::Sign;

NumberFormat Element::unit() const noexcept {
    return is_opaque() ? NumberFormat{Kind::integer, 1, Sign::is_unsigned} : number;
}

std::string Element::name() const {
    switch (number.kind) {
        case Kind::boolean:
            return "bool";
        case Kind::bfloat16:
            return "bfloat16";
        case Kind::integer:
            return fmt::format("{}int{}", number.sign == Sign::is_unsigned ? "u" : "", 8 * size());
        case Kind::bytes:
            return fmt::format("void{}", 8 * size());
        default:
            return fmt::format("{}{}", is_complex ? "complex" : "float", 8 * size());
    }
}

std::optional<Element> element_called(std::string_view name) {
    constexpr auto elements = std::to_array<std::pair<std::string_view, Element>>({
        {"i8", {{Kind::integer, 1, Sign::is_signed}}},
        {"i16", {{Kind::integer, 2, Sign::is_signed}}},
        {"i32", {{Kind::integer, 4, Sign::is_signed}}},
        {"i64", {{Kind::integer, 8, Sign::is_signed}}},
        {"u8", {{Kind::integer, 1, Sign::is_unsigned}}},
        {"u16", {{Kind::integer, 2, Sign::is_unsigned}}},
        {"u32", {{Kind::integer, 4, Sign::is_unsigned}}},
        {"u64", {{Kind::integer, 8, Sign::is_unsigned}}},
        {"f16", {{Kind::floating, 2}}},
        {"bf16", {{Kind::bfloat16, 2}}},
        {"f32", {{Kind::floating, 4}}},
        {"f64", {{Kind::floating, 8}}},
        {"c64", {{Kind::floating, 4}, true}},
        {"c128", {{Kind::floating, 8}, true}},
        {"bool", {{Kind::boolean, 1, Sign::is_unsigned}}},
    });
    for (const auto& [prefix, element] : elements) {
        if (name == prefix || name == element.name()) {
            return element;
        }
    }
    return std::nullopt;
}

bool same_number(NumberFormat a, NumberFormat b) noexcept {
    return a.kind == b.kind && a.size == b.size &&
           (a.sign == b.sign || a.sign == Sign::untold || b.sign == Sign::untold);
}

bool Layout::is_too_large() const noexcept {
    std::size_t room = max_array_bytes / element.size();
    for (const std::size_t extent : shape) {
        room /= std::max<std::size_t>(extent, 1);
    }
    return room == 0;
}

std::size_t Layout::count() const noexcept {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
}

std::string Layout::text() const {
    return fmt::format("{}[{}]", element.name(), fmt::join(shape, ", "));
}

std::string Layout::place_of(std::size_t offset) const {
    std::vector<std::size_t> index(shape.size());
    std::size_t rest = offset / element.size();
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
        index[axis] = rest % shape[axis];
    }
    const std::size_t inside = offset % element.size();
    std::string part;
    if (element.is_complex) {
        part = inside == 0 ? ".real" : ".imag";
    } else if (element.is_opaque() && element.size() != 1) {
        part = fmt::format(", byte {}", inside);
    }
    return fmt::format("[{}]{}", fmt::join(index, ", "), part);
}

}  // namespace gantry::workbench
