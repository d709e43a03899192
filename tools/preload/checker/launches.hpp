#pragma once

#include "tools/preload/checker/graphs.hpp"
#include "tools/preload/checker/kernels.hpp"
#include "tools/preload/checker/memory.hpp"
#include "tools/preload/checker/reporter.hpp"

namespace gantry::preload {

/// Hands each launch to the check, and its findings to the reporter.
class Launches {
public:
    Launches(Reporter& reporter, Kernels& kernels, Graphs& graphs,
             const FollowedAllocations& allocations) noexcept
        : reporter_{&reporter}, kernels_{&kernels}, graphs_{&graphs}, allocations_{&allocations} {}

    /// A failure of the check itself is counted, and does not keep the launch from the driver.
    CUresult launch(const DriverLaunch& call, Proceed proceed) noexcept;

    /// For a launch that goes into a graph. The graph will not tell the size of its block.
    void record(const SeenKernel& kernel, const DriverLaunch& call);

    void launch_graph(CUgraphExec replay);

    /// Until this is called, a launch saves itself the question whether its stream is captured.
    void expect_captures() noexcept { may_be_captured_ = true; }

private:
    struct One;
    class OnlyOnce;

    void check_and_launch(const DriverLaunch& call, OnlyOnce& launch);
    void begin(One& launch) const;
    void check(One& launch, ProgramMemory::Circumstances circumstances) const;
    void report(One& launch, const detail::ForeignVerdict& verdict) const;
    void explain_if_refused(One& launch, CUresult result) const;
    void end(const One& launch) const;
    void capture(const One& launch, const std::function<void()>& run) const;

    Reporter* reporter_;
    Kernels* kernels_;
    Graphs* graphs_;
    const FollowedAllocations* allocations_;
    std::atomic<bool> may_be_captured_{false};
};

bool is_capturing(CUstream stream);

}  // namespace gantry::preload
