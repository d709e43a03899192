#pragma once

#include "tools/workbench/run/device_regions.hpp"
#include "tools/workbench/run/runner.hpp"

#include <map>
#include <string>
#include <vector>

namespace gantry::workbench {

/// Does nothing if there is no reason.
void judge_wrong(Outcome& outcome, const std::vector<std::string>& reasons);

/// What a run has left in its regions, against references and against an earlier run.
class OutputChecks {
public:
    /// The comparison must outlive it.
    OutputChecks(Device device, DeviceComparison& comparison) noexcept
        : device_{std::move(device)}, comparison_{&comparison} {}

    /// Both must outlive their use. An earlier plan's outputs are still remembered.
    void prepare(const Plan& plan, const DeviceRegions& regions);

    void look_at_regions(const Trial& trial, Outcome& outcome);

private:
    struct Remembered {
        std::string layout;
        Buffer<char> copy;
    };

    /// By the names of their regions.
    using Outputs = std::map<std::string, Remembered>;

    /// It is read once for all variants. Null if there is no room for it.
    const Buffer<char>* on_device(const Contents& expected);

    void check_expected(const Region& region, const Contents& expected, DeviceSpan<char> memory,
                        Outcome& outcome);
    void compare_with_earlier(const Trial& trial, const Region& region, DeviceSpan<char> memory,
                              Outcome& outcome) const;

    Device device_;
    DeviceComparison* comparison_;
    const Plan* plan_{nullptr};
    const DeviceRegions* regions_{nullptr};
    Outputs last_run_;
    Outputs reference_;
    std::string reference_name_;
    std::map<const Contents*, std::optional<Buffer<char>>> uploaded_;
};

}  // namespace gantry::workbench
