#pragma once

#include "tools/workbench/run/device_regions.hpp"

#include <string>
#include <vector>

/// An `out` buffer starts as zeros, so one launch cannot tell a zero that it wrote from one that it
/// left. A second one gets a mark in place of each such zero, and the marks that stay were not
/// written. What the first launch changed starts as zero again, since it may be a counter.
namespace gantry::workbench {

struct Unwritten {
    std::string name{};
    std::size_t count{0};
    std::size_t total{0};
    std::string first{};  ///< its place, if that is known
};

/// "the launch left 5 of the 10 values of C unwritten, the first at C[5]".
std::string unwritten_text(const Unwritten& unwritten);

/// Whether it is an output that starts as zeros.
bool starts_blank(const Region& region);

/// A float's mark is -0, which computes as 0 does. Any other may be taken for a lock or a full
/// slot, so that the kernel never ends.
bool marks_may_hang(const Plan& plan);

class BlankMarks {
public:
    /// After the first launch. All that it is given must outlive it.
    BlankMarks(Device device, const Plan& plan, const DeviceRegions& regions,
               DeviceComparison& comparison);

    /// Once the regions are reset for the second.
    void put_in() const;

    /// After it, for each output that starts blank.
    [[nodiscard]] std::vector<Unwritten> left() const;

private:
    struct Marked {
        std::size_t region;
        Buffer<char> start;
        std::size_t lookalikes;  ///< values that the kernel wrote, and that equal the mark
    };

    struct Tally {
        unsigned long long count{0};
        unsigned long long first{~0ULL};
    };

    /// If `start` is not empty, it gets the mark for each zero, and zero for all else.
    [[nodiscard]] Tally find_marks(std::size_t region, DeviceSpan<char> start) const;

    Device device_;
    const Plan* plan_;
    const DeviceRegions* regions_;
    DeviceComparison* comparison_;
    std::vector<Marked> marked_;
};

}  // namespace gantry::workbench
