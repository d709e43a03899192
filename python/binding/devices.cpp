#include "python/binding/devices.hpp"

#include "launcher/driver/device_state.hpp"
#include "launcher/memory/addresses.hpp"
#include "launcher/stream/stream_capture.hpp"
#include "ptx/os/access.hpp"
#include "python/binding/arrays.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>

namespace gantry::python {
namespace {

using detail::Access;

void wait_for_device(int ordinal) {
    wait_hearing_signals([context = Access::state(OpenDevice::at(ordinal).device())->context] {
        context->wait_for_all_streams();
    });
}

Memory allocate(int ordinal, std::size_t bytes) {
    const Device& device = OpenDevice::at(ordinal).device();
    const auto buffer = unlocked(
        [&] { return std::make_shared<Buffer<std::byte>>(device.allocate<std::byte>(bytes)); });
    return {ordinal, *buffer, buffer};
}

/// `host` is the address of as many bytes. The wait that a signal can end comes before the copy's.
void copy_with_host(const Memory& memory, std::uintptr_t host, bool is_upload) {
    const Device& device = OpenDevice::at(memory.device).device();
    const std::span bytes{std::bit_cast<std::byte*>(host), memory.bytes.size()};
    wait_for_device(memory.device);
    run_unlocked([&] {
        is_upload ? device.upload(bytes, memory.bytes) : device.download(memory.bytes, bytes);
    });
}

/// Its deleter may be called on any thread, with or without the interpreter's lock.
template <class Managed>
struct Export {
    static constexpr bool is_versioned = std::is_same_v<Managed, dlpack::VersionedManaged>;
    static constexpr const char* name = is_versioned ? "dltensor_versioned" : "dltensor";

    static nb::object capsule_of(const Memory& memory, std::vector<std::int64_t> shape,
                                 const Element& element) {
        auto self = std::make_unique<Export>(Export{memory, std::move(shape)});
        self->strides.resize(self->shape.size());
        std::int64_t stride = 1;
        for (std::size_t axis = self->shape.size(); axis-- != 0; stride *= self->shape[axis]) {
            self->strides[axis] = stride;
        }
        Managed& managed = self->managed;
        managed.tensor = {memory.bytes.data(),
                          dlpack::DeviceType::cuda,
                          memory.device,
                          static_cast<std::int32_t>(self->shape.size()),
                          {element.code, static_cast<std::uint8_t>(8 * element.size()), 1},
                          self->shape.data(),
                          self->strides.data(),
                          0};
        managed.deleter = [](Managed* one) {
            const std::unique_ptr<Export> owned{static_cast<Export*>(one->manager)};
        };
        if constexpr (is_versioned) {
            managed.version = {1, 1};
        }
        PyObject* capsule = PyCapsule_New(&managed, name, [](PyObject* unused) {
            // A consumer renames it.
            if (PyCapsule_IsValid(unused, name) != 0) {
                auto* one = static_cast<Managed*>(PyCapsule_GetPointer(unused, name));
                one->deleter(one);
            }
        });
        if (capsule == nullptr) {
            throw nb::python_error{};
        }
        managed.manager = self.release();
        return nb::steal(capsule);
    }

    Memory memory;
    std::vector<std::int64_t> shape;
    std::vector<std::int64_t> strides{};
    Managed managed{};
};

}  // namespace

CUstream_st* handle_of(nb::handle stream) {
    nb::object handle = nb::borrow(stream);
    if (nb::hasattr(stream, "__cuda_stream__")) {
        const nb::object told = stream.attr("__cuda_stream__");
        handle = (PyCallable_Check(told.ptr()) != 0 ? told() : told)[1];
    } else {
        for (const char* name : {"cuda_stream", "ptr", "handle", "value"}) {
            handle = nb::getattr(handle, name, handle);
        }
    }
    std::uintptr_t number = 0;
    if (!nb::try_cast(handle, number) && (!handle.is_none() || stream.is_none())) {
        throw nb::type_error("a stream must be one of Gantry, PyTorch, CuPy or Numba, or a handle");
    }
    return std::bit_cast<CUstream_st*>(number);
}

bool has_gpu() {
    // Not a static's initialiser, which another thread would wait for with the lock held.
    static std::optional<bool> known;
    if (!known) {
        known = unlocked(Device::count) != 0;
    }
    return *known;
}

[[gnu::noinline]] OpenDevice& OpenDevice::at(int ordinal) {
    auto& open = detail::immortal<std::map<int, OpenDevice>>();
    if (const auto found = open.find(ordinal); found != open.end()) [[likely]] {
        return found->second;
    }
    const Device device = unlocked([&] { return Device{ordinal}; });
    return open.try_emplace(ordinal, device).first->second;
}

const Stream& OpenDevice::stream(CUstream_st* handle) {
    if (const auto found = streams_.find(handle); found != streams_.end()) [[likely]] {
        return found->second;
    }
    constexpr std::size_t most_streams = 1024;
    if (streams_.size() == most_streams) {
        streams_.clear();
    }
    return streams_.emplace(handle, Stream::adopt(device_, handle)).first->second;
}

void OpenDevice::keep_until_done(const Stream& stream, std::span<const nb::object> owners) {
    // A graph's arrays are for its maker to keep, and its events cannot be asked.
    if (capture_of(*Access::state(stream)).is_active) {
        return;
    }
    const Event end{device_, {.timed = false}};
    end.record(stream);
    kept_.emplace_back(end, std::vector(owners.begin(), owners.end()));
    while (!kept_.empty() && kept_.front().first.done()) {
        // To release one may run any code, and launch again.
        const auto released = std::move(kept_.front());
        kept_.pop_front();
    }
}

void bind_devices(nb::module_& module) {
    module.def("device_count", [] { return unlocked(Device::count); });
    module.def("device_of", [](std::uint64_t address) {
        return (has_gpu() ? detail::device_of(address) : std::nullopt).value_or(ArrayView::untold);
    });
    module.def("device_name", [](int ordinal) { return OpenDevice::at(ordinal).device().name(); });
    module.def("device_arch", [](int ordinal) { return OpenDevice::at(ordinal).device().arch(); });
    module.def("compile_arch", [](int ordinal) {
        const Device& device = OpenDevice::at(ordinal).device();
        return unlocked([&] { return device.compile_arch(); });
    });
    module.def("synchronize", [](int ordinal) {
        wait_hearing_signals([device = OpenDevice::at(ordinal).device()] { device.synchronize(); });
    });
    module.def("wait_for_device", wait_for_device);

    nb::class_<Stream>(module, "Stream")
        .def("__init__",
             [](Stream* self, int ordinal, int priority, bool non_blocking) {
                 new (self) Stream{OpenDevice::at(ordinal).device(), {priority, non_blocking}};
             })
        .def_prop_ro(
            "native",
            [](const Stream& self) { return std::bit_cast<std::uintptr_t>(self.native()); })
        .def("done", &Stream::done)
        .def("synchronize", [](const Stream& self) {
            if (!self.done()) {
                wait_hearing_signals([self] { self.synchronize(); });
            }
        });

    nb::class_<Memory>(module, "Memory")
        .def_static("allocate", allocate)
        .def_prop_ro(
            "address",
            [](const Memory& self) { return std::bit_cast<std::uintptr_t>(self.bytes.data()); })
        .def("copy", copy_with_host)
        .def("export", [](const Memory& self, std::vector<std::int64_t> shape,
                          const Element& element, bool is_versioned) {
            return is_versioned
                       ? Export<dlpack::VersionedManaged>::capsule_of(self, std::move(shape),
                                                                      element)
                       : Export<dlpack::Managed>::capsule_of(self, std::move(shape), element);
        });
}

}  // namespace gantry::python
