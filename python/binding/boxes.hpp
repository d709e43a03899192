#pragma once

#include "python/binding/interpreter.hpp"

#include <gantry/texture.hpp>

/// Pitched memory, CUDA arrays, their copies, and textures and surfaces.
namespace gantry::python {

struct Handle {
    detail::AnyHandle handle;
    int device;
};

void bind_boxes(nb::module_& module);

}  // namespace gantry::python
