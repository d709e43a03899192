#include "python/binding/modules.hpp"

#include "launcher/driver/device_state.hpp"
#include "launcher/module/jit_target.hpp"
#include "launcher/module/module_state.hpp"
#include "launcher/module/watched_variable.hpp"
#include "ptx/check/variables.hpp"
#include "ptx/image/image.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/type_code.hpp"
#include "ptx/signature/variable_lookup.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/types/host_types.hpp"
#include "python/binding/devices.hpp"
#include "python/binding/launching.hpp"
#include "python/binding/values.hpp"

#include <gantry/tuning.hpp>
#include <gantry/watched_module.hpp>

#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <mutex>

/// So that `set` takes an array whose type is known only at run time.
template <>
auto gantry::detail::describe_values(const HostValues& values) noexcept {
    return values;
}

namespace gantry::python {
namespace {

using detail::Access;
using namespace nb::literals;

struct Reloads {
    std::mutex mutex;
    std::vector<std::pair<std::optional<std::string>, std::string>> outcomes;  ///< error and log
};

/// Code on one device.
struct LoadedModule {
    int device;
    std::variant<Module, WatchedModule> module;
    Image image;  ///< as it was first loaded
    std::shared_ptr<Reloads> reloads{};

    [[nodiscard]] Module running() const {
        const auto* watched = std::get_if<WatchedModule>(&module);
        return watched != nullptr ? unlocked([&] { return detail::running_version(*watched); })
                                  : std::get<Module>(module);
    }

    template <class Values>
    void set(const std::string& name, const Values& values) const {
        run_unlocked([&] { std::visit([&](const auto& one) { one.set(name, values); }, module); });
    }
};

detail::TypedVariable variable_in(const Module& module, std::string_view name) {
    return unlocked(
        [&] { return with_type(detail::locate_variable(Access::state(module)->image(), name)); });
}

LoadedModule load_image(int ordinal, const Image& image) {
    const Device& device = OpenDevice::at(ordinal).device();
    const Module module = unlocked([&] {
        return image.compiler() ? load_compiled(Access::state(device)->context, image)
                                : device.load(image);
    });
    return {ordinal, module, Access::state(module)->image()};
}

LoadedModule watch_file(int ordinal, const std::filesystem::path& file,
                        const CompileOptions& options, const Image& first, bool keep_variables) {
    const Device& device = OpenDevice::at(ordinal).device();
    const auto reloads = std::make_shared<Reloads>();
    const auto note = [reloads](const Reload& reload) {
        const std::scoped_lock lock{reloads->mutex};
        reloads->outcomes.emplace_back(
            reload.error ? std::optional{detail::clean_lines(reload.error->what())} : std::nullopt,
            detail::clean_lines(reload.log));
    };
    const WatchOptions watching{
        .compile = options, .on_reload = note, .keep_variables = keep_variables};
    return {ordinal, unlocked([&] { return WatchedModule{device, file, watching}; }), first,
            reloads};
}

void set_value(const LoadedModule& self, const std::string& name, nb::handle value) {
    const detail::TypedVariable variable = variable_in(self.running(), name);
    ValueReader reader;
    ValueReader::Room room{};
    detail::Argument argument;
    try {
        argument = reader.read(value, room,
                               [&] { return detail::Slot{*variable.type, 0, variable.size}; });
    } catch (const Problem& problem) {
        refuse_variable(variable, "the value " + problem.text);
    }
    // A variable holds a plain pointer, and not one to an array.
    if (const detail::ArgumentType* array = argument.type->element;
        array != nullptr && array->kind == detail::ArgumentKind::array) {
        const auto element = std::ranges::find(elements(), argument.type, &Element::pointer);
        argument.type = element->plain_pointer;
    }
    self.set(name, Access::make<Value>(argument));
}

void set_array(const LoadedModule& self, const std::string& name, const nb::bytes& bytes,
               const Element& element, const std::vector<std::size_t>& shape) {
    const detail::TypedVariable variable = variable_in(self.running(), name);
    if (bytes.size() == variable.size && !is_opaque(*variable.type) &&
        !have_rows_alike(shape, element.number->size, *variable.type)) {
        refuse_variable(
            variable,
            fmt::format("an array of the shape ({}) has other rows; transpose or reshape it",
                        fmt::join(shape, ", ")));
    }
    // As for a pointer, an array of numbers is also one of vectors of them.
    const detail::Type& core = core_of(*variable.type);
    const auto lane =
        core.is_standard && !is_indirect(*variable.type) ? uniform_number(core) : std::nullopt;
    const bool is_lanes =
        lane && same_number(*lane, detail::NumberFormat::of(*detail::host_type(*element.number)));
    self.set(name, detail::HostValues{std::as_bytes(std::span{bytes.c_str(), bytes.size()}),
                                      is_lanes ? nullptr : element.number});
}

/// The lengths of its array, and what that holds.
std::pair<std::vector<std::size_t>, const detail::Type*> shape_of(
    const detail::TypedVariable& variable) {
    std::vector<std::size_t> shape;
    const detail::Type* type = variable.type.get();
    for (; type->kind == detail::Kind::array && type->element->size != 0;
         type = type->element.get()) {
        shape.push_back(type->size / type->element->size);
    }
    return {shape, type};
}

/// Its bytes, with the element and shape that they have. A struct has no element.
nb::tuple read_variable(const LoadedModule& self, const std::string& name) {
    const Module module = self.running();
    const detail::TypedVariable variable = variable_in(module, name);
    const auto [shape, type] = shape_of(variable);
    const std::vector<std::byte> bytes =
        unlocked([&] { return module.symbol<const std::byte>(name).read(); });
    const Element* element = element_of(*type);
    return nb::make_tuple(nb::bytes{bytes.data(), bytes.size()},
                          element == nullptr ? "" : element->name, shape);
}

void bind_tuning(nb::module_& module) {
    nb::class_<TunedVariant>(module, "TunedVariant")
        .def_prop_ro("kernel_name", &TunedVariant::kernel_name)
        .def_prop_ro("options", [](const TunedVariant& self) { return self.options(); })
        .def_prop_ro("problem_size", &TunedVariant::problem_size)
        .def_prop_ro("microseconds", &TunedVariant::microseconds)
        .def("value",
             [](const TunedVariant& self, const std::string& name) { return self.value(name); })
        .def("cover", [](const TunedVariant& self,
                         nb::handle extent) { return Config{self.cover(dimensions_of(extent))}; })
        .def("config", [](const TunedVariant& self) { return Config{self.config()}; });
    nb::class_<TuningResults>(module, "TuningResults")
        .def_static("read",
                    [](const std::filesystem::path& path) {
                        return unlocked([&] { return TuningResults::read(path); });
                    })
        .def("best",
             [](const TuningResults& self, int ordinal, const Source& source,
                const std::string& kernel, std::size_t size, const CompileOptions& options) {
                 const Device& device = OpenDevice::at(ordinal).device();
                 return unlocked([&] { return self.best(device, source, kernel, size, options); });
             })
        .def("best",
             [](const TuningResults& self, int ordinal, const Source& source,
                const std::string& kernel, const nb::dict& named, const CompileOptions& options) {
                 std::vector<NamedSize> sizes;
                 for (const auto [name, value] : named) {
                     sizes.emplace_back(nb::cast<std::string>(name), nb::cast<std::size_t>(value));
                 }
                 const Device& device = OpenDevice::at(ordinal).device();
                 return unlocked([&] { return self.best(device, source, kernel, sizes, options); });
             });
}

}  // namespace

void bind_modules(nb::module_& module) {
    bind_tuning(module);
    nb::class_<LoadedModule>(module, "LoadedModule")
        .def_static("load", load_image)
        .def_static("watch", watch_file)
        .def_ro("image", &LoadedModule::image)
        .def("kernel",
             [](const LoadedModule& self, const std::string& name) {
                 return unlocked([&] {
                     return std::visit(
                         [&](const auto& one) { return LoadedKernel{one.kernel(name)}; },
                         self.module);
                 });
             })
        .def("set_value", set_value, "name"_a, "value"_a.none())
        .def("set_array", set_array)
        .def("shape_of",
             [](const LoadedModule& self, const std::string& name) {
                 return shape_of(variable_in(self.running(), name)).first;
             })
        .def("read", read_variable)
        .def("take_reloads", [](const LoadedModule& self) {
            const std::scoped_lock lock{self.reloads->mutex};
            return std::exchange(self.reloads->outcomes, {});
        });
}

}  // namespace gantry::python
