#pragma once

#include "launcher/context.hpp"

#include <gantry/image.hpp>
#include <gantry/module.hpp>

#include <memory>
#include <string>
#include <vector>

namespace gantry::detail {

struct ModuleState {
    ModuleState(std::shared_ptr<const Context> context, const Image& source);

    Image image;
    bool from_cubin;  ///< if not, the driver compiled the PTX, and only it knows the layouts
    Owned<CUmodule> loaded;
    std::vector<std::string> symbols;  ///< for a cubin, in the order of `image.kernels()`
};

Module load_module(std::shared_ptr<const Context> context, const Image& image);

}  // namespace gantry::detail
