#include "tools/workbench/arrays/conversion_advice.hpp"

#include "ptx/text/characters.hpp"
#include "tools/workbench/arrays/safetensors.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace gantry::workbench {
namespace {

/// Python takes each byte of a path that is not UTF-8 for a surrogate.
std::string python_text(std::string_view text) {
    const bool is_utf8 = detail::is_utf8(text);
    std::string literal = "'";
    for (const char c : text) {
        const auto code = static_cast<unsigned char>(c);
        if (code >= 0x80 && !is_utf8) {
            literal += fmt::format("\\udc{:02x}", code);
        } else if (code < ' ' || code == 0x7f ||
                   std::string_view{"'\"\\$`!"}.find(c) != std::string_view::npos) {
            literal += fmt::format("\\x{:02x}", code);
        } else {
            literal += c;
        }
    }
    return literal + "'";
}

/// One that is not there, and is no other member's.
std::string new_path(const ArrayFile& array, const std::string& type, std::string_view extension) {
    std::string member = array.member.substr(0, 60);
    std::ranges::replace_if(
        member, [](char c) { return !detail::is_identifier_char(c) || c < 0; }, '_');
    const std::string stem =
        fmt::format("{}{}{}-{}", std::filesystem::path{array.path}.replace_extension().native(),
                    member.empty() ? "" : "-", member, type);
    std::string path = stem + std::string{extension};
    std::error_code absent;
    for (int number = 2; std::filesystem::exists(path, absent); ++number) {
        path = fmt::format("{}-{}{}", stem, number, extension);
    }
    return python_text(path);
}

}  // namespace

std::string conversion_line(const ArrayFile& array, NumberFormat wanted) {
    const NumberFormat given = array.layout.element;
    if (given.is_opaque() || !tensor_type_of(wanted.is_complex ? wanted.unit() : wanted) ||
        (given.is_complex && !wanted.is_complex)) {
        return {};
    }
    const std::string type = wanted.name();
    const std::string path = python_text(array.path);
    const std::string member = python_text(array.member.empty() ? "x" : array.member);
    const bool is_tensor = archive_of(array.path) == Archive::safetensors;
    const std::string loaded = fmt::format("{}({}){}", is_tensor ? "st.load_file" : "np.load", path,
                                           array.member.empty() ? "" : fmt::format("[{}]", member));
    if (!is_tensor && wanted.kind != detail::Kind::bfloat16 && !wanted.is_float8()) {
        return fmt::format("import numpy as np; np.save({}, {}.astype('{}'))",
                           new_path(array, type, ".npy"), loaded, type);
    }
    return fmt::format(
        "import {}torch, safetensors.torch as st; st.save_file({{{}: "
        "{}.to(torch.{}).contiguous()}}, {})",
        is_tensor ? "" : "numpy as np, ", member,
        is_tensor ? loaded : fmt::format("torch.from_numpy({}.astype('float32'))", loaded), type,
        new_path(array, type, ".safetensors"));
}

}  // namespace gantry::workbench
