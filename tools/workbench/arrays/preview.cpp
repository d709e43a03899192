#include "tools/workbench/arrays/preview.hpp"

#include "tools/workbench/arrays/array.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace gantry::workbench {
namespace {

std::string record_text(const StructLayout& layout, std::size_t index, const ReadBytes& read) {
    constexpr std::size_t most = 8;
    std::string text;
    for (const auto& [path, offset, format] :
         std::span{layout.members}.first(std::min(most, layout.members.size()))) {
        std::string bytes(format.unit().size, '\0');
        read((index * layout.bytes) + offset, bytes);
        text += (text.empty() ? "" : ", ") + value_text(format.unit(), bytes);
    }
    return fmt::format("{{{}{}}}", text, layout.members.size() > most ? ", ..." : "");
}

std::string element_text(const Layout& layout, std::size_t index, const ReadBytes& read) {
    if (layout.record) {
        return record_text(layout.of_struct, index, read);
    }
    const NumberFormat& element = layout.element;
    constexpr std::size_t most_bytes = 32;
    std::string bytes(std::min(element.bytes(), most_bytes), '\0');
    read(index * element.bytes(), bytes);
    if (element.is_opaque()) {
        std::string digits;
        for (const char byte : bytes) {
            digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
        }
        return digits + (element.bytes() > most_bytes ? "..." : "");
    }
    std::string text = value_text(element, bytes);
    if (element.is_complex) {
        const std::string part = value_text(element, bytes.substr(element.size));
        text += fmt::format("{}{}j", part.starts_with('-') ? "" : "+", part);
    }
    return text;
}

void add_range(Preview& preview, const ReadBytes& read) {
    const NumberFormat format = preview.layout.element;
    std::array<double, 2> range{HUGE_VAL, -HUGE_VAL};
    std::array<std::string, 2> holders;  // the stretches that have the least and the most
    std::vector<double> values;
    preview.may_have_zeros = false;
    const std::size_t stretch = 1024 * format.size;
    copy_in_pieces(
        preview.layout.bytes(), read, [&](std::size_t /*offset*/, std::string_view piece) {
            for (std::size_t at = 0; at < piece.size(); at += stretch) {
                decode_values(format, piece.substr(at, stretch), values);
                std::array<double, 2> own{HUGE_VAL, -HUGE_VAL};
                std::size_t not_numbers = 0;
                for (const double value : values) {
                    own = {std::min(own[0], value), std::max(own[1], value)};
                    not_numbers += std::isnan(value) ? 1U : 0U;
                }
                preview.not_numbers += not_numbers;
                preview.may_have_zeros =
                    preview.may_have_zeros || (own[0] <= 0 && std::ranges::count(values, 0.0) != 0);
                if (not_numbers != values.size() && (own[0] < range[0] || holders[0].empty())) {
                    range[0] = own[0];
                    holders[0] = piece.substr(at, stretch);
                }
                if (not_numbers != values.size() && (own[1] > range[1] || holders[1].empty())) {
                    range[1] = own[1];
                    holders[1] = piece.substr(at, stretch);
                }
            }
        });
    const auto text_of = [&](double extreme, std::string_view holder) {
        decode_values(format, holder, values);
        const auto index =
            static_cast<std::size_t>(std::ranges::find(values, extreme) - values.begin());
        return holder.empty() ? "" : value_text(format, holder.substr(index * format.size));
    };
    preview.least = text_of(range[0], holders[0]);
    preview.most = text_of(range[1], holders[1]);
}

}  // namespace

Preview preview_of(const Layout& layout, const ReadBytes& read) {
    constexpr std::size_t at_start = 5;
    constexpr std::size_t at_end = 3;
    Preview preview{.layout = layout};
    const std::size_t count = layout.count();
    const bool is_short = count <= at_start + at_end;
    for (std::size_t i = 0; i < (is_short ? count : at_start); ++i) {
        preview.first.push_back(element_text(layout, i, read));
    }
    for (std::size_t i = is_short ? count : count - at_end; i < count; ++i) {
        preview.last.push_back(element_text(layout, i, read));
    }
    if (!layout.element.is_opaque() && !layout.element.is_complex) {
        add_range(preview, read);
    }
    return preview;
}

}  // namespace gantry::workbench
