#include "tools/workbench/run/runner.hpp"

#include "launcher/launch/kernel.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/run/device_regions.hpp"
#include "tools/workbench/run/output_checks.hpp"
#include "tools/workbench/run/outputs.hpp"
#include "tools/workbench/run/printing.hpp"
#include "tools/workbench/run/timing.hpp"

#include <chrono>

namespace gantry::workbench {
namespace {

using detail::Access;

detail::KernelUsage usage_of(const Kernel& kernel, const LaunchShape& geometry) {
    const detail::ContextScope scope{*Access::state(kernel)->context};
    const auto attribute = [&](CUfunction_attribute which) {
        int value = 0;
        detail::driver().function_attribute(&value, which, kernel.native());
        return static_cast<std::size_t>(value);
    };
    return {attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
            Access::state(kernel.signature())->resources.spill_instructions,
            kernel.occupancy(launch_config_of(geometry)).fraction};
}

class LocalRunner final : public Runner {
public:
    explicit LocalRunner(int ordinal) : device_{ordinal}, peak_{peak_bytes_per_second(device_)} {}

    void prepare(Plan plan) override {
        regions_.reset();
        plan_ = std::move(plan);
        regions_ = std::make_unique<DeviceRegions>(device_, plan_, comparison_);
        checks_.prepare(plan_, *regions_);
    }

    Outcome run(const Trial& trial) override {
        Outcome outcome{.peak_bytes_per_second = peak_};
        try {
            attempt(trial, outcome);
        } catch (const ContextLost& error) {
            const std::string_view text = error.what();
            const std::string_view cause = text.substr(0, text.find('\n'));
            return {Verdict::faulted,
                    fmt::format("the kernel faulted: {}",
                                cause.substr(std::min(cause.find("CUDA_ERROR"), cause.size()))),
                    outcome.geometry};
        } catch (const Error& error) {
            if (!is_launching_) {
                throw;
            }
            return {Verdict::not_launched, error.what()};
        }
        if (outcome.verdict != Verdict::right) {
            regions_->spoil();
        }
        return outcome;
    }

private:
    void attempt(const Trial& trial, Outcome& outcome) {
        is_launching_ = true;
        const Image image =
            Image::from_bytes(std::as_bytes(std::span{trial.code}), trial.code_name);
        const Module module = device_.load(image);
        const Kernel kernel = module.kernel(trial.symbol);
        const detail::KernelState& state = *Access::state(kernel);
        outcome.geometry =
            settled(trial.shape, state.limits, state.signature, state.context->label());
        is_launching_ = false;
        regions_->reset(module, image);
        const std::function<void()> launch = launch_of(kernel, outcome.geometry);
        outcome.seconds = launch_once(trial, launch);
        if (trial.finds_unwritten) {
            outcome.unwritten = unwritten_by(trial, image, outcome.geometry);
            return;
        }

        regions_->note_changes();
        judge_wrong(outcome, regions_->overruns());
        checks_.look_at_regions(trial, outcome);
        if (outcome.verdict != Verdict::right) {
            return;
        }
        std::optional<UnfinishedOutputs> files;
        if (trial.delivers) {
            files.emplace(device_, plan_, *regions_);
        }
        if (outcome.geometry.grid[0] != 0) {
            const PrintingTo silence{Printing::nowhere};
            outcome.usage = usage_of(kernel, outcome.geometry);
            outcome.times = time_launches(
                device_, {[this] { regions_->restore(); }, launch, outcome.seconds}, trial);
        }
        // A kernel with a race may overrun only now and then.
        judge_wrong(outcome, regions_->overruns());
        if (outcome.verdict == Verdict::right && files) {
            files->finish();
        }
    }

    [[nodiscard]] std::function<void()> launch_of(const Kernel& kernel,
                                                  const LaunchShape& geometry) const {
        return [kernel, geometry, block = regions_->block_of(kernel.signature())] {
            kernel.launch_packed(launch_config_of(geometry), block);
        };
    }

    /// After one launch. The second has a module of its own, whose variables are as they start.
    std::vector<Unwritten> unwritten_by(const Trial& trial, const Image& image,
                                        const LaunchShape& geometry) {
        const BlankMarks marks{device_, plan_, *regions_, comparison_};
        const Module module = device_.load(image);
        regions_->reset(module, image);
        marks.put_in();
        regions_->spoil();
        launch_once(trial, launch_of(module.kernel(trial.symbol), geometry));
        return marks.left();
    }

    double launch_once(const Trial& trial, const std::function<void()>& launch) {
        device_.synchronize();
        const PrintingTo printing{trial.printing};
        const HangAlarm alarm{trial.timeout};
        const auto start = std::chrono::steady_clock::now();
        is_launching_ = true;
        launch();
        is_launching_ = false;
        device_.synchronize();
        return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
    }

    Device device_;
    double peak_;
    Plan plan_;
    DeviceComparison comparison_{device_};
    std::unique_ptr<DeviceRegions> regions_;
    OutputChecks checks_{device_, comparison_};
    bool is_launching_{false};  ///< so a failure is the doing of the kernel or its shape
};

}  // namespace

std::unique_ptr<Runner> local_runner(int device) {
    return std::make_unique<LocalRunner>(device);
}

}  // namespace gantry::workbench
