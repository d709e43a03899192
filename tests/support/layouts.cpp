#include "tests/support/layouts.hpp"

#include "tests/support/files.hpp"

#include <fmt/core.h>

#include <array>
#include <sstream>

namespace gantry::test {

std::string layout_of(const Signature& signature) {
    std::string text;
    for (const Param& param : signature.params()) {
        text += fmt::format("{}{}:{}", text.empty() ? "" : " ", param.offset(), param.size());
    }
    return text.empty() ? "-" : text;
}

Layouts layouts_in(const Image& image) {
    Layouts layouts;
    for (const Signature& kernel : image.kernels()) {
        layouts[kernel.symbol()] = layout_of(kernel);
    }
    return layouts;
}

std::map<std::string, Layouts> expected_layouts(const std::string& arch) {
    std::map<std::string, Layouts> by_file;
    std::istringstream table{contents_of(case_file("layout/expected.tsv"))};
    for (std::string line; std::getline(table, line);) {
        std::istringstream row{line};
        std::array<std::string, 4> cells;
        for (std::string& cell : cells) {
            std::getline(row, cell, '\t');
        }
        const auto& [file, symbol, architectures, layout] = cells;
        if ((architectures + ",").find(arch + ",") != std::string::npos) {
            by_file[file][symbol] = layout;
        }
    }
    return by_file;
}

}  // namespace gantry::test
