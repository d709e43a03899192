#pragma once

#include "ptx/signature/numbers.hpp"

#include <gantry/texture.hpp>

#include <cuda.h>

#include <array>
#include <cstddef>

namespace gantry::detail {

/// All that makes a texture or a surface, but for where its elements are. Captures store it, and
/// its plain numbers are those of the driver's descriptors.
struct TextureForm {
    enum class Over : unsigned char { linear, pitched, array };

    bool is_surface{false};
    Over over{Over::linear};
    unsigned format{0};
    unsigned channels{1};
    std::array<std::size_t, 3> extent{};  ///< 0 for a dimension that it lacks
    std::size_t pitch{0};
    unsigned array_flags{0};

    std::array<unsigned, 3> address_modes{};
    unsigned filter{0};
    unsigned flags{0};
    std::array<double, 4> border{};

    /// That of `Kind::bytes` for a format that is no plain number.
    [[nodiscard]] NumberFormat channel() const noexcept;

    /// Its elements at no address. Those of an array have no gaps. It throws if the extent and the
    /// pitch make no box.
    [[nodiscard]] Box box() const;

    /// What a kernel must take it for.
    [[nodiscard]] HandleForm as_handle() const noexcept;
};

/// It throws for elements that no texture has.
TextureForm form_of(Texel texel);

/// It throws for an option that the hardware would ignore.
void apply_options(TextureForm& form, const TextureOptions& options);

void transfer_texture_form(auto& wire, auto& form) {
    auto& [is_surface, over, format, channels, extent, pitch, array_flags, modes, filter, flags,
           border] = form;
    wire(is_surface, over, format, channels, extent, pitch, array_flags, modes, filter, flags,
         border);
}

}  // namespace gantry::detail
