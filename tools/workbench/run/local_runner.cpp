#include "tools/workbench/run/local_runner.hpp"

#include "launcher/kernel_state.hpp"
#include "ptx/abi/signature.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/wording.hpp"
#include "tools/workbench/output_file.hpp"
#include "tools/workbench/plan/build.hpp"
#include "tools/workbench/run/device_regions.hpp"
#include "tools/workbench/run/printing.hpp"
#include "tools/workbench/run/timing.hpp"

#include <chrono>
#include <list>
#include <map>

namespace gantry::workbench {
namespace {

using detail::Access;

detail::KernelUsage usage_of(const Kernel& kernel, const Geometry& geometry) {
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

void judge_wrong(Outcome& outcome, const std::vector<std::string>& reasons) {
    if (!reasons.empty()) {
        outcome.verdict = Verdict::wrong;
        outcome.message.append(outcome.message.empty() ? "" : "\n")
            .append(detail::joined(reasons, "\n"));
    }
}

class LocalRunner final : public Runner {
public:
    explicit LocalRunner(int ordinal) : device_{ordinal}, peak_{peak_bytes_per_second(device_)} {}

    void prepare(Plan plan) override {
        regions_.reset();
        plan_ = std::move(plan);
        regions_ = std::make_unique<DeviceRegions>(device_, plan_);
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
    struct Remembered {
        std::string layout;
        Buffer<char> copy;
    };

    void attempt(const Trial& trial, Outcome& outcome) {
        is_launching_ = true;
        const Image image =
            Image::from_bytes(std::as_bytes(std::span{trial.code}), trial.code_name);
        const Module module = device_.load(image);
        const Kernel kernel = module.kernel(trial.symbol);
        const detail::KernelState& state = *Access::state(kernel);
        outcome.geometry = settled(trial.shape, state.context->device(), state.limits, state.label);
        is_launching_ = false;
        regions_->reset(module, image);
        const std::vector<std::byte> block =
            block_for(plan_, kernel.signature(), regions_->addresses());
        const auto launch = [&] {
            kernel.launch_packed(launch_config_of(outcome.geometry), block);
        };

        const double seconds = launch_once(trial, launch);
        if (outcome.geometry.grid[0] != 0) {
            outcome.usage = usage_of(kernel, outcome.geometry);
        }
        regions_->note_changes();
        judge_wrong(outcome, regions_->overruns());
        look_at_regions(trial, outcome);
        if (outcome.verdict != Verdict::right) {
            return;
        }
        std::list<OutputFile> files =
            trial.delivers ? unfinished_outputs() : std::list<OutputFile>{};
        {
            const PrintingTo silence{Printing::nowhere};
            outcome.times =
                time_launches(device_, {[this] { regions_->restore(); }, launch, seconds}, trial);
        }
        // A kernel with a race may overrun only now and then.
        judge_wrong(outcome, regions_->overruns());
        if (outcome.verdict == Verdict::right) {
            const Uninterrupted all_or_none;
            std::ranges::for_each(files, &OutputFile::finish);
        }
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

    void look_at_regions(const Trial& trial, Outcome& outcome) {
        const bool has_results = std::ranges::count(plan_.regions, Use::result, &Region::use) != 0;
        std::map<std::string, Remembered> remembered;
        for (std::size_t i = 0; i < plan_.regions.size(); ++i) {
            const Region& region = plan_.regions[i];
            const auto memory = regions_->memory(i);
            if (!memory) {
                continue;
            }
            const bool has_changed = regions_->has_changed(i);
            if (region.variable.empty()) {
                outcome.traffic +=
                    memory->size() * (has_changed && region.start.fill != Fill::zeros ? 2 : 1);
            }
            if (region.expected) {
                check_expected(region, *region.expected, *memory, outcome);
            }
            // Where some are said to be results, the rest may be working memory.
            if (region.use == Use::result || (region.use == Use::writable && !has_results)) {
                compare_with_earlier(trial, region, *memory, outcome);
                if (trial.is_remembered) {
                    Buffer<char> copy = device_.allocate<char>(memory->size());
                    device_.default_stream().copy(*memory, copy);
                    remembered.emplace(region.name,
                                       Remembered{region.layout.text(), std::move(copy)});
                }
            }
            if (trial.delivers && (region.use == Use::result || has_changed)) {
                Preview& preview = outcome.outputs.emplace_back(
                    preview_of(region.layout, reader_of(device_, *memory)));
                preview.name = region.name;
                preview.file = region.output;
            }
        }
        if (trial.is_remembered) {
            earlier_ = std::move(remembered);
        }
    }

    void check_expected(const Region& region, const Contents& expected, DeviceSpan<char> memory,
                        Outcome& outcome) const {
        const Layout& layout = expected.file.layout;
        const std::size_t own_size = region.layout.element.unit().size;
        const std::size_t its_size = layout.element.unit().size;
        Comparer comparer{region.layout, layout.element.unit(), plan_.tolerances};
        std::string own;
        std::string its;
        produce(expected, layout, [&](std::size_t at, std::string_view piece) {
            apply_links(expected.links, regions_->addresses(), at, its.assign(piece));
            own.resize(piece.size() / its_size * own_size);
            reader_of(device_, memory)(at / its_size * own_size, own);
            comparer.add(at / its_size * own_size, own, its);
        });
        const Comparison result =
            comparer.result(region.name, plan_.is_captured ? "the capture" : expected.file.path);
        if (result.wrong != 0) {
            judge_wrong(outcome, {difference_text(result)});
        }
        if (result.wrong != 0 || region.use == Use::result) {
            outcome.comparisons.push_back(result);
        }
    }

    void compare_with_earlier(const Trial& trial, const Region& region, DeviceSpan<char> memory,
                              Outcome& outcome) const {
        const auto earlier = earlier_.find(region.name);
        if (trial.earlier == Earlier::nothing || earlier == earlier_.end() ||
            earlier->second.layout != region.layout.text()) {
            return;
        }
        const bool is_reference = trial.earlier == Earlier::reference;
        Comparer comparer{region.layout, region.layout.element.unit(),
                          is_reference ? plan_.tolerances : Tolerances{0, 0}};
        std::string own;
        copy_in_pieces(memory.size(), reader_of(device_, earlier->second.copy),
                       [&](std::size_t at, std::string_view piece) {
                           own.resize(piece.size());
                           reader_of(device_, memory)(at, own);
                           comparer.add(at, own, piece);
                       });
        const Comparison result =
            comparer.result(region.name, is_reference ? "the reference" : "the last run");
        (is_reference ? outcome.comparisons : outcome.changes).push_back(result);
        if (is_reference && result.wrong != 0) {
            judge_wrong(outcome, {difference_text(result)});
        }
    }

    [[nodiscard]] std::list<OutputFile> unfinished_outputs() const {
        std::list<OutputFile> files;
        for (std::size_t i = 0; i < plan_.regions.size(); ++i) {
            const Region& region = plan_.regions[i];
            if (const auto memory = regions_->memory(i); memory && !region.output.empty()) {
                files.emplace_back(region.output).write([&](const detail::Descriptor& file) {
                    write_array(file, region.layout, reader_of(device_, *memory));
                });
            }
        }
        return files;
    }

    Device device_;
    double peak_;
    Plan plan_;
    std::unique_ptr<DeviceRegions> regions_;
    std::map<std::string, Remembered> earlier_;
    bool is_launching_{false};  ///< so a failure is the doing of the kernel or its shape
};

}  // namespace

std::unique_ptr<Runner> local_runner(int device) {
    return std::make_unique<LocalRunner>(device);
}

}  // namespace gantry::workbench
