#include "launcher/memory/texture_form.hpp"

#include "ptx/signature/type_code.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/types/host_types.hpp"

#include <algorithm>

namespace gantry::detail {
namespace {

constexpr auto channel_formats = std::to_array<std::pair<unsigned, NumberFormat>>({
    {CU_AD_FORMAT_UNSIGNED_INT8, {Kind::integer, 1, Sign::is_unsigned}},
    {CU_AD_FORMAT_UNSIGNED_INT16, {Kind::integer, 2, Sign::is_unsigned}},
    {CU_AD_FORMAT_UNSIGNED_INT32, {Kind::integer, 4, Sign::is_unsigned}},
    {CU_AD_FORMAT_SIGNED_INT8, {Kind::integer, 1, Sign::is_signed}},
    {CU_AD_FORMAT_SIGNED_INT16, {Kind::integer, 2, Sign::is_signed}},
    {CU_AD_FORMAT_SIGNED_INT32, {Kind::integer, 4, Sign::is_signed}},
    {CU_AD_FORMAT_HALF, {Kind::floating, 2}},
    {CU_AD_FORMAT_FLOAT, {Kind::floating, 4}},
});

/// In the order of `TextureAddress`.
constexpr std::array<unsigned, 4> drivers_modes{CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_BORDER,
                                                CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_MIRROR};

/// Empty if there is none.
std::string_view ignored_option(const TextureForm& form, const TextureOptions& options) {
    const NumberFormat channel = form.channel();
    const bool gives_floats = channel.kind == Kind::floating || options.normalized_values;
    const TextureAddress widest = std::ranges::max(options.address.axes);
    const bool filters = options.filter == TextureFilter::linear;
    if (options.normalized_values && (channel.kind != Kind::integer || channel.size == 4)) {
        return "normalized_values is only for integers of 8 or 16 bits";
    }
    if (form.over == TextureForm::Over::linear &&
        (filters || options.normalized_coordinates || widest != TextureAddress::clamp)) {
        return "one over linear memory is read by index, with no filter, address mode or "
               "normalised coordinates; use a PitchedBuffer or a CudaArray";
    }
    if (filters && !gives_floats) {
        return "a linear filter needs floats; for integers of 8 or 16 bits, set normalized_values";
    }
    if (widest >= TextureAddress::wrap && !options.normalized_coordinates) {
        return "wrap and mirror need normalized_coordinates, and would otherwise clamp";
    }
    if (options.border != decltype(options.border){} &&
        (!gives_floats || std::ranges::count(options.address.axes, TextureAddress::border) == 0)) {
        return "a border value needs the address mode border, and a texture that gives floats";
    }
    return {};
}

HandleForm::Shape shape_of(const TextureForm& form) noexcept {
    using Shape = HandleForm::Shape;
    if ((form.array_flags & CUDA_ARRAY3D_CUBEMAP) != 0) {
        // To a surface instruction, its faces are layers.
        return form.is_surface ? Shape::images : Shape::cubemap;
    }
    if ((form.array_flags & CUDA_ARRAY3D_LAYERED) != 0) {
        return form.extent[1] == 0 ? Shape::rows : Shape::images;
    }
    return form.over == TextureForm::Over::linear
               ? Shape::linear
               : static_cast<Shape>(3 - std::ranges::count(form.extent, 0U));
}

}  // namespace

NumberFormat TextureForm::channel() const noexcept {
    const auto* found =
        std::ranges::find(channel_formats, format, &std::pair<unsigned, NumberFormat>::first);
    return found == channel_formats.end() ? NumberFormat{} : found->second;
}

Box TextureForm::box() const {
    const auto [width, height, depth] = extent;
    return pitched_box(nullptr, channel().size * channels,
                       {width, std::max<std::size_t>(height, 1), std::max<std::size_t>(depth, 1)},
                       pitch, 0);
}

HandleForm TextureForm::as_handle() const noexcept {
    using Read = HandleForm::Read;
    using Shape = HandleForm::Shape;
    // Integers of 32 bits never become floats, whatever the flag says.
    const bool gives_integers = channel().kind == Kind::integer &&
                                (channel().size == 4 || (flags & CU_TRSF_READ_AS_INTEGER) != 0);
    const Read read = gives_integers ? Read::integers : Read::floats;
    const Shape shape = shape_of(*this);
    // An H100 reads zeros from a 3D texture of one slice as 2D, and from a 2D surface of one row as
    // 1D.
    const bool is_thin =
        shape == Shape::image
            ? !is_surface && extent[1] == 1
            : extent[2] == 1 && (shape == Shape::images || (is_surface && shape == Shape::volume));
    return {is_surface, shape, is_surface || channel().is_opaque() ? Read::untold : read, is_thin};
}

TextureForm form_of(Texel texel) {
    const TypeRef type = host_type(*texel.type);
    const NumberFormat number = uniform_number(*type).value_or(NumberFormat{});
    const auto* format = std::ranges::find_if(
        channel_formats, [&](const auto& one) { return same_number(one.second, number); });
    const std::size_t channels = texel.lanes * type->size / number.size;
    if (format == channel_formats.end() || (channels != 1 && channels != 2 && channels != 4)) {
        fail(ErrorCode::bad_request,
             "an element of a texture or a CUDA array is one, two or four floats, halves or "
             "integers of up to 32 bits, and not {}",
             texel.lanes == 1 ? with_article(*type)
                              : fmt::format("{} of {}", texel.lanes, describe_type(*type)));
    }
    return {.format = format->first, .channels = static_cast<unsigned>(channels)};
}

void apply_options(TextureForm& form, const TextureOptions& options) {
    if (const std::string_view problem = ignored_option(form, options); !problem.empty()) {
        fail(ErrorCode::bad_request, "cannot make the texture: {}", problem);
    }
    std::ranges::transform(
        options.address.axes, form.address_modes.begin(),
        [](TextureAddress mode) { return drivers_modes.at(static_cast<std::size_t>(mode)); });
    form.filter = options.filter == TextureFilter::linear ? CU_TR_FILTER_MODE_LINEAR
                                                          : CU_TR_FILTER_MODE_POINT;
    const bool gives_integers = form.channel().kind == Kind::integer && !options.normalized_values;
    form.flags = (options.normalized_coordinates ? unsigned{CU_TRSF_NORMALIZED_COORDINATES} : 0) |
                 (gives_integers ? unsigned{CU_TRSF_READ_AS_INTEGER} : 0);
    std::ranges::copy(options.border, form.border.begin());
}

}  // namespace gantry::detail
