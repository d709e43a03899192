#pragma once

#include "ptx/image/arch.hpp"
#include "ptx/image/contents.hpp"

#include <gantry/image.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace gantry::detail {

inline constexpr std::size_t max_image_bytes = std::size_t{1} << 30U;

struct ImageState {
    std::string name{};
    Arch arch{};
    std::string cubin{};
    std::string ptx{};
    std::optional<Contents> contents{};  ///< unknown for a PTX file
    std::string log{};
};

Image make_image(ImageState state);

/// Whether a file starts as compiled code does, in a format that Gantry reads or not.
bool starts_as_compiled_code(std::string_view bytes);

/// Reads a cubin or PTX, and keeps its bytes.
Image parse_image(std::string bytes, std::string name);

}  // namespace gantry::detail
