#include "tools/workbench/arrays/preview.hpp"

#include "tools/workbench/arrays/values.hpp"

#include <fmt/core.h>

#include <cmath>

namespace gantry::workbench {
namespace {

std::string element_text(const Element& element, std::size_t index, const ReadBytes& read) {
    constexpr std::size_t most_bytes = 32;
    std::string bytes(std::min(element.size(), most_bytes), '\0');
    read(index * element.size(), bytes);
    if (element.is_opaque()) {
        std::string digits;
        for (const char byte : bytes) {
            digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
        }
        return digits + (element.size() > most_bytes ? "..." : "");
    }
    std::string text = value_text(element.number, bytes);
    if (element.is_complex) {
        const std::string part = value_text(element.number, bytes.substr(element.number.size));
        text += fmt::format("{}{}j", part.starts_with('-') ? "" : "+", part);
    }
    return text;
}

void add_range(Preview& preview, const ReadBytes& read) {
    const detail::NumberFormat format = preview.layout.element.number;
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    std::vector<double> values;
    copy_in_pieces(preview.layout.bytes(), read, [&](std::size_t /*at*/, std::string_view piece) {
        decode_values(format, piece, values);
        std::optional<std::size_t> lowest;
        std::optional<std::size_t> highest;
        for (std::size_t i = 0; i < values.size(); ++i) {
            preview.not_numbers += std::isnan(values[i]) ? 1U : 0U;
            if (values[i] <= least) {
                least = values[lowest.emplace(i)];
            }
            if (values[i] >= most) {
                most = values[highest.emplace(i)];
            }
        }
        if (lowest) {
            preview.least = value_text(format, piece.substr(*lowest * format.size));
        }
        if (highest) {
            preview.most = value_text(format, piece.substr(*highest * format.size));
        }
    });
}

}  // namespace

Preview preview_of(const Layout& layout, const ReadBytes& read) {
    constexpr std::size_t at_start = 5;
    constexpr std::size_t at_end = 3;
    Preview preview{.layout = layout};
    const std::size_t count = layout.count();
    const bool is_short = count <= at_start + at_end;
    for (std::size_t i = 0; i < (is_short ? count : at_start); ++i) {
        preview.first.push_back(element_text(layout.element, i, read));
    }
    for (std::size_t i = is_short ? count : count - at_end; i < count; ++i) {
        preview.last.push_back(element_text(layout.element, i, read));
    }
    if (!layout.element.is_opaque() && !layout.element.is_complex) {
        add_range(preview, read);
    }
    return preview;
}

}  // namespace gantry::workbench
