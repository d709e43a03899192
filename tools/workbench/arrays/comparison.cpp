#include "tools/workbench/arrays/comparison.hpp"

#include "ptx/text/wording.hpp"
#include "tools/workbench/arrays/array.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace gantry::workbench {
namespace {

/// A few steps of the type, which another order of the same operations can cost.
double usual_tolerance(NumberFormat format) {
    if (format.kind == detail::Kind::bfloat16) {
        return 2e-2;
    }
    if (format.kind != detail::Kind::floating) {
        return 0;
    }
    if (format.size == 1) {
        return format.is_e5m2 ? 0.25 : 0.125;
    }
    if (format.size == 2) {
        return 2e-3;
    }
    return format.size == 4 ? 1e-5 : 1e-10;
}

Column column_for(std::size_t offset, NumberFormat own, NumberFormat reference,
                  const Tolerances& tolerances) {
    const double usual = usual_tolerance(own);
    // What is given for a kernel's floats must not let its indices be off by one.
    if (usual == 0) {
        return {offset, own, reference};
    }
    constexpr double least_e4m3 = 0x1p-9;
    const double absolute = own.is_float8() && !own.is_e5m2 ? least_e4m3 : usual / 1000;
    return {offset, own, reference, tolerances.relative.value_or(usual),
            tolerances.absolute.value_or(absolute)};
}

Columns columns_of(const Layout& layout, NumberFormat reference, const Tolerances& tolerances) {
    if (!layout.element.is_opaque() || layout.of_struct.members.empty()) {
        const NumberFormat own = layout.element.unit();
        return {own.size, reference.size, {column_for(0, own, reference, tolerances)}};
    }
    Columns columns{layout.of_struct.bytes, layout.of_struct.bytes, {}};
    for (const auto& [path, offset, format] : layout.of_struct.members) {
        for (std::size_t at = 0; at < format.size; at += format.unit().size) {
            columns.all.push_back(
                column_for(offset + at, format.unit(), format.unit(), tolerances));
        }
    }
    return columns;
}

}  // namespace

std::string difference_text(const Comparison& comparison) {
    const std::string name = detail::printable(comparison.name);
    std::string text =
        fmt::format("{} differs from {} in {} of {}", name, detail::printable(comparison.against),
                    comparison.wrong, detail::counted(comparison.count, "value"));
    if (comparison.relative != 0 || comparison.absolute != 0) {
        text += fmt::format(" (rtol {:g}, atol {:g})", comparison.relative, comparison.absolute);
    }
    for (const auto& [which, one] :
         {std::pair{"first", comparison.first}, {"worst", comparison.worst}}) {
        if (one) {
            text += fmt::format("\n  {}: {}{} is {}, not {} (off by {:.3g})", which, name,
                                one->place, one->value, one->expected, one->error);
        }
    }
    return text;
}

Comparer::Comparer(Layout layout, NumberFormat reference, const Tolerances& tolerances)
    : layout_{std::move(layout)}, columns_{columns_of(layout_, reference, tolerances)} {
    for (const Column& column : columns_.all) {
        result_.relative = std::max(result_.relative, column.relative);
        result_.absolute = std::max(result_.absolute, column.absolute);
    }
    result_.count = layout_.bytes() / columns_.stride * columns_.all.size();
}

void Comparer::add(std::size_t offset, std::string_view values, std::string_view expected) {
    constexpr std::size_t few = 512;
    const auto& [stride, its_stride, columns] = columns_;
    std::array<std::string, 2> rooms;
    const auto gathered = [&](std::size_t side, std::string_view bytes, std::size_t step,
                              std::size_t at, std::size_t size) {
        std::string& room = rooms.at(side);
        for (room.clear(); size != step && at < bytes.size(); at += step) {
            room += bytes.substr(at, size);
        }
        return size == step ? bytes : std::string_view{room};
    };
    for (std::size_t i = 0; i * stride < values.size(); i += few) {
        for (const Column& column : columns) {
            add_few(column, offset + (i * stride) + column.offset,
                    gathered(0, values.substr(i * stride, few * stride), stride, column.offset,
                             column.own.size),
                    gathered(1, expected.substr(i * its_stride, few * its_stride), its_stride,
                             column.offset, column.reference.size));
        }
    }
}

void Comparer::add_few(const Column& column, std::size_t offset, std::string_view values,
                       std::string_view expected) {
    if (same_number(column.own, column.reference) && values == expected) {
        return;
    }
    decode_values(column.own, values, values_);
    decode_values(column.reference, expected, expected_);
    const auto difference = [&](std::size_t i, long double error) {
        return Difference{layout_.place_of(offset + (i * columns_.stride)),
                          value_text(column.own, values.substr(i * column.own.size)),
                          value_text(column.reference, expected.substr(i * column.reference.size)),
                          static_cast<double>(error)};
    };
    std::pair<std::size_t, long double> worst{0, -1};
    for (std::size_t i = 0; i < values_.size(); ++i) {
        const long double value = values_[i];
        const long double wanted = expected_[i];
        const bool are_finite = std::isfinite(value) && std::isfinite(wanted);
        const long double error = are_finite ? std::abs(value - wanted) : HUGE_VALL;
        if (are_finite ? error <= column.absolute + (column.relative * std::abs(wanted))
                       : value == wanted || (std::isnan(value) && std::isnan(wanted))) {
            continue;
        }
        ++result_.wrong;
        if (const std::size_t at = offset + (i * columns_.stride); at < first_offset_) {
            first_offset_ = at;
            result_.first = difference(i, error);
        }
        if (error > worst.second) {
            worst = {i, error};
        }
    }
    if (static_cast<double>(worst.second) > (result_.worst ? result_.worst->error : -1)) {
        result_.worst = difference(worst.first, worst.second);
    }
}

Comparison Comparer::result(std::string name, std::string against) const {
    Comparison comparison = result_;
    comparison.name = std::move(name);
    comparison.against = std::move(against);
    return comparison;
}

}  // namespace gantry::workbench
