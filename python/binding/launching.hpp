#pragma once

#include "python/binding/interpreter.hpp"

#include <gantry/kernel.hpp>
#include <gantry/launch_config.hpp>
#include <gantry/watched_module.hpp>

#include <memory>
#include <optional>
#include <variant>

namespace gantry::python {

/// A `LaunchConfig`, whose stream may be any library's. It gets a device only at the launch.
struct Config {
    LaunchConfig shape;
    std::optional<CUstream_st*> stream{};
    nb::object stream_owner{};
};

/// A kernel on one device.
struct LoadedKernel {
    std::variant<Kernel, WatchedKernel> kernel;

    /// `latest` borrows a watched kernel's version, and must last until the launch is queued.
    [[nodiscard]] const Kernel& current(std::shared_ptr<const Kernel>& latest) const {
        if (const auto* watched = std::get_if<WatchedKernel>(&kernel)) {
            latest = borrow(*watched);
            return *latest;
        }
        return std::get<Kernel>(kernel);
    }

private:
    static std::shared_ptr<const Kernel> borrow(const WatchedKernel& watched);
};

Dim3 dimensions_of(nb::handle value);

void bind_launching(nb::module_& module);

}  // namespace gantry::python
