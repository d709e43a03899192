#pragma once

#include "tools/workbench/plan/plan.hpp"

#include <gantry/image.hpp>

#include <string>

namespace gantry::workbench {

struct OpenCapture {
    detail::CapturedLaunch launch;
    Image image;

    /// It expects of each region what the launch left there, if that launch finished.
    Plan plan;
};

bool is_capture(const std::string& path);

OpenCapture open_capture(const std::string& path);

}  // namespace gantry::workbench
