#pragma once

#include "ptx/image/bundle.hpp"

#include <gantry/image.hpp>

#include <string>

namespace gantry::detail {

/// Its signatures are as full as those of an image from `compile`, and need no NVRTC.
Image bundled_image(Bundle bundle, const std::string& name);

}  // namespace gantry::detail
