#pragma once

#include "launcher/tuning/results.hpp"
#include "tools/workbench/arrays/preview.hpp"
#include "tools/workbench/plan/plan.hpp"
#include "tools/workbench/plan/shape.hpp"
#include "tools/workbench/run/printing.hpp"
#include "tools/workbench/run/unwritten.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

/// One kernel's run on a plan, and what came of it.
namespace gantry::workbench {

using detail::Verdict;

/// What is left out is chosen so that it all takes about a second at most.
struct TimingOptions {
    std::optional<std::size_t> runs{};
    std::optional<std::size_t> warmups{};
    bool flushes_l2{false};
};

struct Trial {
    std::string code{};
    std::string code_name{};
    std::string symbol{};
    Shape shape{};
    TimingOptions timing{};
    double timeout{0};  ///< seconds for a launch, after which SIGALRM ends the process; 0 for none
    Printing printing{Printing::nowhere};  ///< in the one run that is checked
    bool delivers{false};             ///< previews its outputs, and writes them if all is right
    bool shows_change{false};         ///< from the last trial that did
    std::string becomes_reference{};  ///< by this name, for the later trials of its process
    bool finds_unwritten{false};      ///< and does nothing else
    std::vector<std::optional<std::size_t>> traffic{};  ///< as in `PlannedBounds`, or empty
};

struct Outcome {
    Verdict verdict{Verdict::right};
    std::string message{};  ///< why it is not right
    LaunchShape geometry{};
    std::vector<Preview> outputs{};
    std::vector<Comparison> comparisons{};
    std::vector<Comparison> changes{};
    std::optional<detail::KernelTimes> times{};
    detail::KernelUsage usage{};
    std::size_t traffic{0};  ///< bytes, if each that is touched is read or written once
    double peak_bytes_per_second{0};
    double seconds{0};        ///< that the first launch took, roughly
    bool has_changed{false};  ///< any buffer that would be compared with an earlier trial's
    std::vector<Unwritten> unwritten{};
};

/// Runs trials on one GPU. Bad input throws, and whatever is the kernel's doing is a verdict.
class Runner {
public:
    Runner() = default;
    Runner(const Runner&) = delete;
    Runner(Runner&&) = delete;
    Runner& operator=(const Runner&) = delete;
    Runner& operator=(Runner&&) = delete;
    virtual ~Runner() = default;

    virtual void prepare(Plan plan) = 0;
    virtual Outcome run(const Trial& trial) = 0;
};

/// In this process, which cannot use the GPU again once a kernel has faulted.
std::unique_ptr<Runner> local_runner(int device);

}  // namespace gantry::workbench
