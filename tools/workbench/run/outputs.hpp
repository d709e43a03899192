#pragma once

#include "tools/workbench/exclusive.hpp"
#include "tools/workbench/output_file.hpp"
#include "tools/workbench/run/device_regions.hpp"

#include <list>

namespace gantry::workbench {

/// A run's output files, written and not yet in their places.
class UnfinishedOutputs {
public:
    UnfinishedOutputs(const Device& device, const Plan& plan, const DeviceRegions& regions);

    void finish();

private:
    std::list<Exclusive> turns_;  ///< at archives, to which another run may be adding
    std::list<OutputFile> files_;
};

}  // namespace gantry::workbench
