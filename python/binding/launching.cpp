#include "python/binding/launching.hpp"

#include "launcher/launch/kernel.hpp"
#include "launcher/module/kernel_slot.hpp"
#include "launcher/stream/stream_capture.hpp"
#include "ptx/check/dry_launch.hpp"
#include "ptx/check/verdicts.hpp"
#include "ptx/os/access.hpp"
#include "ptx/text/fail.hpp"
#include "python/binding/arguments.hpp"
#include "python/binding/devices.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <map>

namespace gantry::python {
namespace {

using detail::Access;
using namespace nb::literals;

/// One that is too large stays so, for the launch to refuse.
std::int64_t extent_of(nb::handle value) {
    const Py_ssize_t extent = PyNumber_AsSsize_t(value.ptr(), nullptr);
    if (extent == -1 && PyErr_Occurred() != nullptr) {
        throw nb::python_error{};
    }
    return extent;
}

std::string text_of(const Dim3& extent) {
    return fmt::format("({}, {}, {})", extent.x(), extent.y(), extent.z());
}

std::string text_of(const Config& config) {
    const detail::LaunchRequest& request = Access::state(config.shape);
    std::string text = request.block ? fmt::format("LaunchConfig(grid={}, block={})",
                                                   text_of(request.extent), text_of(*request.block))
                                     : "cover" + text_of(request.extent);
    text += request.shared_bytes != 0 ? fmt::format(".shared_bytes({})", request.shared_bytes) : "";
    text += request.cluster ? fmt::format(".cluster({})", text_of(*request.cluster)) : "";
    text += request.is_cooperative ? ".cooperative()" : "";
    text += request.is_dependent ? ".programmatic_dependent()" : "";
    return config.stream
               ? fmt::format("{}.on({:#x})", text, std::bit_cast<std::uintptr_t>(*config.stream))
               : text;
}

/// A pair is a grid and a block.
const Config& config_in(nb::handle given, std::optional<Config>& made) {
    static PyTypeObject* const type = reinterpret_cast<PyTypeObject*>(nb::type<Config>().ptr());
    if (Py_TYPE(given.ptr()) == type && nb::inst_ready(given)) [[likely]] {
        return *nb::inst_ptr<Config>(given);
    }
    if (!nb::isinstance<nb::tuple>(given) || nb::len(given) != 2) {
        PyErr_SetString(
            PyExc_TypeError,
            "the first argument must be a LaunchConfig, or a pair of a grid and a block");
        throw nb::python_error{};
    }
    return made.emplace(Config{{dimensions_of(given[0]), dimensions_of(given[1])}});
}

/// A kernel that is loaded on each device that it is launched on.
class AnyKernel {
public:
    AnyKernel(nb::object load, int home) : load_{std::move(load)}, home_{home} { on(home); }

    struct OnDevice {
        OnDevice(int number, OpenDevice* opened, const LoadedKernel& loaded)
            : ordinal{number}, device{opened}, kernel{loaded} {}

        int ordinal;
        OpenDevice* device;
        LoadedKernel kernel;
    };

    const OnDevice& on(int ordinal) {
        if (const auto found = loaded_.find(ordinal); found != loaded_.end()) [[likely]] {
            return found->second;
        }
        OpenDevice* const device = &OpenDevice::at(ordinal);
        const auto kernel = nb::cast<LoadedKernel>(call_python(load_, ordinal));
        return loaded_.try_emplace(ordinal, ordinal, device, kernel).first->second;
    }

    [[nodiscard]] int home() const noexcept { return home_; }

private:
    nb::object load_;
    std::map<int, OnDevice> loaded_;
    int home_;
};

/// Nothing in a Python program shows that a graph needs its kernels' code to stay loaded.
[[gnu::noinline]] void keep_if_captured(const Kernel& kernel, const detail::StreamState& stream) {
    if (capture_of(stream).is_active) [[unlikely]] {
        keep_for_capture(stream, Access::state(kernel).pointer());
    }
}

void launch_on(const Kernel& kernel, const AnyKernel::OnDevice& place, const LaunchConfig& shape,
               Arguments& arguments) {
    arguments.trust_arrays_of(place.ordinal, *Access::state(kernel)->context);
    const detail::LaunchCall call{shape, {}};
    const UnlockedToCompile unlocking;
    if (const auto views = arguments.reader().views(); !views.empty()) [[unlikely]] {
        detail::launch_with_views(kernel, call, arguments.get(), views);
    } else {
        Access::launch(kernel, call, arguments.get());
    }
    if (const auto& stream = Access::state(shape).stream) {
        keep_if_captured(kernel, *stream);
    }
}

/// The streams of the other libraries' arrays, which the launch must follow and then go before.
/// Whoever names a stream orders it with the libraries' current ones, as they would for their own.
std::vector<std::pair<Device, Stream>> streams_to_join(const Placement& placement,
                                                       const AnyKernel::OnDevice& place,
                                                       const Stream& own, bool is_named) {
    std::vector<std::pair<Device, Stream>> streams;
    for (const auto& [ordinal, handle, is_current] : placement.other_streams()) {
        OpenDevice& device = ordinal >= 0 ? OpenDevice::at(ordinal) : *place.device;
        const Stream& other = device.stream(handle);
        const auto is_same = [&](const Stream& one) {
            return &*Access::state(one) == &*Access::state(other);
        };
        if (!(is_named && is_current) && !is_same(own) &&
            std::ranges::none_of(streams, is_same, &std::pair<Device, Stream>::second)) {
            streams.emplace_back(device.device(), other);
        }
    }
    return streams;
}

void make_follow(const Stream& later, const Device& device, const Stream& earlier) {
    const Event event{device, {.timed = false}};
    event.record(earlier);
    later.wait(event);
}

/// For arrays of several libraries, or of one that has no current stream.
[[gnu::noinline]] void launch_and_join(const Kernel& kernel, const AnyKernel::OnDevice& place,
                                       const Config& config, CUstream_st* handle,
                                       Arguments& arguments) {
    const Placement& placement = arguments.reader().placement();
    const Stream stream = place.device->stream(handle);
    const auto others = streams_to_join(placement, place, stream, config.stream.has_value());
    for (const auto& [device, other] : others) {
        make_follow(stream, device, other);
    }
    // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): the listener is set back
    launch_on(kernel, place, config.shape.on(stream), arguments);
    for (const auto& other : others) {
        make_follow(other.second, place.device->device(), stream);
    }
    if (!placement.owners().empty()) {
        place.device->keep_until_done(stream, placement.owners());
    }
}

void place_and_launch(const Kernel& kernel, const AnyKernel::OnDevice& place, const Config& config,
                      Arguments& arguments) {
    const Placement& placement = arguments.reader().placement();
    CUstream_st* const handle = config.stream ? *config.stream : placement.stream();
    if (!placement.other_streams().empty() || !placement.owners().empty()) [[unlikely]] {
        launch_and_join(kernel, place, config, handle, arguments);
    } else if (handle == nullptr) {
        launch_on(kernel, place, config.shape, arguments);
    } else {
        launch_on(kernel, place, config.shape.on(place.device->stream(handle)), arguments);
    }
}

[[gnu::noinline]] void launch_elsewhere(const AnyKernel::OnDevice& place, const Config& config,
                                        Call call, Arguments& arguments) {
    std::shared_ptr<const Kernel> latest;
    const Kernel& there = place.kernel.current(latest);
    if (arguments.reader().views().empty()) {
        place_and_launch(there, place, config, arguments);
    } else {
        // On another architecture, the pointers in structs may have other offsets.
        Arguments again{there.signature(), call};
        place_and_launch(there, place, config, again);
    }
}

[[gnu::flatten]] nb::object launch(AnyKernel& self, Call call) {
    std::optional<Config> made;
    const Config& config = config_in(call.take_first("a LaunchConfig"), made);
    std::shared_ptr<const Kernel> latest;
    const Kernel& at_home = self.on(self.home()).kernel.current(latest);
    Arguments arguments{at_home.signature(), call};
    const AnyKernel::OnDevice& place =
        self.on(arguments.reader().placement().device().value_or(self.home()));
    if (place.ordinal == self.home()) [[likely]] {
        place_and_launch(at_home, place, config, arguments);
    } else {
        launch_elsewhere(place, config, call, arguments);
    }
    return nb::none();
}

struct AnyDryRun {
    std::shared_ptr<detail::DryRunState> state;
};

template <class Judge>
auto judged(const AnyDryRun& run, Call call, const Judge& judge) {
    std::optional<Config> made;
    const Config& config = config_in(call.take_first("a LaunchConfig"), made);
    const Arguments arguments{run.state->bounds.signature(), call, true};
    const UnlockedToCompile unlocking;
    return judge(
        detail::DryLaunch{*run.state, config.shape, arguments.get(), arguments.reader().views()});
}

nb::object check_dry(AnyDryRun& run, Call call) {
    judged(run, call, [](const detail::DryLaunch& dry) { dry.check(); });
    return nb::none();
}

nb::object judge_dry(AnyDryRun& run, Call call) {
    return nb::cast(judged(run, call, [](const detail::DryLaunch& dry) { return dry.verdicts(); }));
}

PyObject* cover_extents(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count) {
    try {
        if (count < 1 || count > 3) {
            PyErr_SetString(PyExc_TypeError, "cover takes one to three extents");
            return nullptr;
        }
        const auto at = [&](Py_ssize_t axis) { return axis < count ? extent_of(values[axis]) : 1; };
        return nb::cast(
                   Config{cover(count == 1 ? dimensions_of(values[0]) : Dim3{at(0), at(1), at(2)})})
            .release()
            .ptr();
    } catch (const std::exception&) {
        raise_current_exception();
        return nullptr;
    }
}

void bind_config(nb::module_& module) {
    const auto changed = [](Config config, const LaunchConfig& shape) {
        config.shape = shape;
        return config;
    };
    nb::class_<Config>(
        module, "LaunchConfig", nb::is_final(),
        "The grid, block, shared memory and stream of a launch. Each method gives a changed copy.")
        .def(
            "__init__",
            [](Config* self, nb::handle grid, nb::handle block, std::size_t shared_bytes,
               nb::handle cluster) {
                const LaunchConfig shape =
                    LaunchConfig{dimensions_of(grid), dimensions_of(block)}.shared_bytes(
                        shared_bytes);
                new (self)
                    Config{cluster.is_none() ? shape : shape.cluster(dimensions_of(cluster))};
            },
            "grid"_a, "block"_a, "shared_bytes"_a = 0, "cluster"_a = nb::none())
        .def(
            "on",
            [](const Config& self, nb::handle stream) {
                return Config{self.shape, handle_of(stream), nb::borrow(stream)};
            },
            "stream"_a,
            "The same launch on this stream, in place of the current one of its arrays' library.")
        .def(
            "shared_bytes",
            [changed](const Config& self, std::size_t bytes) {
                return changed(self, self.shape.shared_bytes(bytes));
            },
            "bytes"_a, "The same launch with this much dynamic shared memory for each block.")
        .def(
            "cluster",
            [changed](const Config& self, nb::handle blocks) {
                return changed(self, self.shape.cluster(dimensions_of(blocks)));
            },
            "blocks"_a, "The same launch with its blocks in clusters of this many.")
        .def(
            "cooperative",
            [changed](const Config& self) { return changed(self, self.shape.cooperative()); },
            "The same launch with all its blocks running at once.")
        .def(
            "programmatic_dependent",
            [changed](const Config& self) {
                return changed(self, self.shape.programmatic_dependent());
            },
            "The same launch, which may start before the kernel ahead of it has ended.")
        .def("__repr__", [](const Config& self) { return text_of(self); });

    static std::array functions{
        PyMethodDef{"cover",
                    reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(cover_extents)),
                    METH_FASTCALL,
                    "cover(x, y=1, z=1, /)\n--\n\nAt least one thread for each element, in blocks "
                    "that suit the kernel.\n"
                    "The grid is rounded up, so the kernel must check its index."},
        PyMethodDef{}};
    if (PyModule_AddFunctions(module.ptr(), functions.data()) != 0) {
        throw nb::python_error{};
    }
}

void bind_dry_run(nb::module_& module) {
    nb::class_<BoundsVerdict>(module, "BoundsVerdict",
                              "Whether a launch keeps to the memory behind one pointer.")
        .def_ro("name", &BoundsVerdict::name)
        .def_prop_ro(
            "verdict", [](const BoundsVerdict& self) { return detail::word_for(self.verdict); },
            "inside, outside or unknown.")
        .def_ro("reason", &BoundsVerdict::reason)
        .def("__repr__", [](const BoundsVerdict& self) {
            return fmt::format("<{}: {}>", self.name, detail::word_for(self.verdict));
        });

    static std::array methods{
        fast_method<AnyDryRun, check_dry>(
            "check",
            "check($self, config, /, *args, **kwargs)\n--\n\nRaises what Kernel.launch would."),
        fast_method<AnyDryRun, judge_dry>(
            "verdicts",
            "verdicts($self, config, /, *args, **kwargs)\n--\n\n"
            "A verdict for each pointer. It raises as check does, except for an overrun."),
        PyMethodDef{}};
    static std::array slots{PyType_Slot{Py_tp_methods, methods.data()}, PyType_Slot{}};
    nb::class_<AnyDryRun>(module, "DryRun", nb::type_slots(slots.data()))
        .def(
            "__init__",
            [](AnyDryRun* self, const Signature& kernel) {
                new (self) AnyDryRun{
                    unlocked([&] { return std::make_shared<detail::DryRunState>(kernel); })};
            },
            "kernel"_a)
        .def("_make_up_address",
             [](AnyDryRun& self, std::size_t bytes) { return self.state->memory.allocate(bytes); });
}

}  // namespace

Dim3 dimensions_of(nb::handle value) {
    if (PyLong_CheckExact(value.ptr()) ||
        !(nb::isinstance<nb::tuple>(value) || nb::isinstance<nb::list>(value))) {
        return {extent_of(value)};
    }
    const std::size_t count = nb::len(value);
    if (count < 1 || count > 3) {
        detail::fail(ErrorCode::bad_launch,
                     "a grid, block or cluster has one to three dimensions, and not {}", count);
    }
    const auto at = [&](std::size_t axis) { return axis < count ? extent_of(value[axis]) : 1; };
    return {at(0), at(1), at(2)};
}

std::shared_ptr<const Kernel> LoadedKernel::borrow(const WatchedKernel& watched) {
    const detail::KernelSlot& slot = *Access::state(watched);
    auto kernel = slot.try_borrow();
    return kernel ? kernel : unlocked([&] { return slot.borrow(); });
}

void bind_launching(nb::module_& module) {
    bind_config(module);
    bind_dry_run(module);
    const nb::class_<LoadedKernel> loaded{module, "LoadedKernel"};

    static std::array methods{
        fast_method<AnyKernel, launch>(
            "launch",
            "launch($self, config, /, *args, **kwargs)\n--\n\n"
            "Checks the arguments, and queues the kernel on the device and current stream of its "
            "arrays.\n"
            "Raises ArgumentsRefused or BadLaunch, and then launches nothing."),
        PyMethodDef{}};
    static std::array slots{PyType_Slot{Py_tp_methods, methods.data()}, PyType_Slot{}};
    const auto at_home = [](AnyKernel& self) {
        std::shared_ptr<const Kernel> latest;
        return self.on(self.home()).kernel.current(latest);
    };
    nb::class_<AnyKernel>(module, "Kernel", nb::type_slots(slots.data()),
                          "A kernel, from Module.kernel.")
        .def(nb::init<nb::object, int>())
        .def_prop_ro("signature", [at_home](AnyKernel& self) { return at_home(self).signature(); })
        .def_prop_ro(
            "max_shared_bytes",
            [at_home](AnyKernel& self) { return at_home(self).max_shared_bytes(); },
            "The most dynamic shared memory that a block can have.")
        .def_prop_ro(
            "native",
            [at_home](AnyKernel& self) {
                return std::bit_cast<std::uintptr_t>(at_home(self).native());
            },
            "The CUfunction on the module's device.")
        .def("__repr__", [at_home](AnyKernel& self) {
            const Signature signature = at_home(self).signature();
            return unlocked(
                [&] { return fmt::format("<gantry.Kernel {}>", detail::summary_of(signature)); });
        });
}

}  // namespace gantry::python
