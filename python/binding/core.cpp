#include "python/binding/arrays.hpp"
#include "python/binding/boxes.hpp"
#include "python/binding/devices.hpp"
#include "python/binding/images.hpp"
#include "python/binding/interpreter.hpp"
#include "python/binding/launching.hpp"
#include "python/binding/modules.hpp"
#include "python/binding/values.hpp"

// NOLINTNEXTLINE: nanobind's macro
NB_MODULE(_core, module) {
    using namespace gantry::python;
    module.attr("version") = GANTRY_VERSION;
    bind_interpreter(module);
    bind_arrays(module);
    bind_values(module);
    bind_images(module);
    bind_devices(module);
    bind_boxes(module);
    bind_launching(module);
    bind_modules(module);
}
