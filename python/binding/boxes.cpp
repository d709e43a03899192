#include "python/binding/boxes.hpp"

#include "launcher/memory/copies.hpp"
#include "ptx/os/access.hpp"
#include "python/binding/devices.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <bit>

namespace gantry::python {
namespace {

using detail::Access;
using Three = std::array<std::size_t, 3>;

struct OwnedBox {
    detail::Box box;
    std::optional<detail::AnyArray> array{};
};

Dim3 dim_of(const Three& numbers) {
    return {numbers[0], numbers[1], numbers[2]};
}

OwnedBox plain_box(std::uintptr_t address, std::size_t element_size, const Three& extent,
                   std::size_t pitch, std::size_t slice_rows, bool is_on_host) {
    detail::Box box = detail::pitched_box(std::bit_cast<const std::byte*>(address), element_size,
                                          dim_of(extent), pitch, slice_rows);
    box.is_on_host = is_on_host;
    return {box};
}

OwnedBox array_box(int ordinal, const Element& element, std::size_t channels, const Three& extent) {
    const Device& device = OpenDevice::at(ordinal).device();
    const auto array =
        unlocked([&] { return detail::AnyArray{device, {element.number, channels}, extent}; });
    return {array.box(), array};
}

/// With no stream, it follows the work of all and is waited for.
void copy_boxes(int ordinal, const OwnedBox& from, const OwnedBox& to,
                std::optional<std::uintptr_t> handle, const std::vector<nb::object>& owners) {
    OpenDevice& open = OpenDevice::at(ordinal);
    if (!handle) {
        run_unlocked([&] { copy_now(*Access::state(open.device())->context, from.box, to.box); });
        return;
    }
    const Stream stream = open.stream(std::bit_cast<CUstream_st*>(*handle));
    run_unlocked([&] { copy_on(*Access::state(stream), from.box, to.box); });
    if (!owners.empty()) {
        open.keep_until_done(stream, owners);
    }
}

Handle texture_over(int ordinal, const OwnedBox& elements, const Element& element,
                    std::size_t channels, bool is_linear, const TextureOptions& options) {
    detail::Box box = elements.box;
    box.pitch = is_linear ? 0 : box.pitch;
    const Device& device = OpenDevice::at(ordinal).device();
    return {
        unlocked([&] { return make_texture(device, box, {element.number, channels}, options); }),
        ordinal};
}

}  // namespace

void bind_boxes(nb::module_& module) {
    using namespace nb::literals;
    nb::class_<OwnedBox>(module, "Box")
        .def_static("plain", plain_box)
        .def_static("array", array_box)
        .def_static(
            "pitch_for",
            [](std::size_t row_bytes) { return detail::box_to_allocate(1, row_bytes).pitch; })
        .def("part",
             [](const OwnedBox& self, const Three& origin, const Three& extent) {
                 return OwnedBox{
                     part_of(self.box, {origin[0], origin[1], origin[2]}, dim_of(extent)),
                     self.array};
             })
        .def_prop_ro(
            "address",
            [](const OwnedBox& self) { return std::bit_cast<std::uintptr_t>(self.box.data); })
        .def_prop_ro("reach", [](const OwnedBox& self) { return self.box.reach(); });
    module.def("copy_boxes", copy_boxes, "ordinal"_a, "source"_a, "target"_a, "stream"_a.none(),
               "owners"_a);

    nb::class_<TextureOptions>(module, "TextureOptions")
        .def("__init__", [](TextureOptions* self, bool filters,
                            const std::array<unsigned char, 3>& modes, bool normalized_coordinates,
                            bool normalized_values, const std::array<float, 4>& border) {
            new (self) TextureOptions{
                filters ? TextureFilter::linear : TextureFilter::nearest,
                {TextureAddress{modes[0]}, TextureAddress{modes[1]}, TextureAddress{modes[2]}},
                normalized_coordinates,
                normalized_values,
                border};
        });
    nb::class_<Handle>(module, "Handle")
        .def_static("texture", texture_over)
        .def_static("surface",
                    [](int ordinal, const OwnedBox& array) {
                        return Handle{make_surface(array.box), ordinal};
                    })
        .def_prop_ro("native", [](const Handle& self) { return self.handle.value; });
    module.def("handle_of_stream",
               [](nb::handle stream) { return std::bit_cast<std::uintptr_t>(handle_of(stream)); });
}

}  // namespace gantry::python
