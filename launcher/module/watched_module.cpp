#include <gantry/watched_module.hpp>

#include "launcher/driver/device_state.hpp"
#include "launcher/module/jit_target.hpp"
#include "launcher/module/kept_variables.hpp"
#include "launcher/module/kernel_slot.hpp"
#include "launcher/module/module_state.hpp"
#include "launcher/module/watched_variable.hpp"
#include "ptx/compile/watched_source.hpp"
#include "ptx/os/access.hpp"
#include "ptx/os/thread.hpp"
#include "ptx/signature/signature_change.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/log.hpp"
#include "ptx/text/wording.hpp"

#include <algorithm>
#include <functional>
#include <list>

namespace gantry {
namespace detail {

class Versions;

struct VariableSlot {
    VariableSlot(Versions* owner, WatchedVariable found)
        : versions{owner}, variable{std::move(found)} {}

    Versions* versions;
    WatchedVariable variable;
};

/// A write to a variable, with its own copy of the values.
struct Setting {
    std::string name;
    std::function<std::vector<std::byte>(const Module&)> apply;  ///< gives the bytes that it wrote
    bool is_bytes;  ///< so that nothing in it is checked against a new type
};

struct Version {
    Module module;
    std::optional<KeptVariables> kept;
};

/// An editor may empty a file, or move it away, before it writes the new one.
constexpr std::chrono::milliseconds settling_time{30};

/// What the watching thread shares with the handles.
class Versions {
public:
    Versions(const Device& device, const std::filesystem::path& file, WatchOptions options)
        : device_{device},
          options_{std::move(options)},
          source_{file, options_.compile},
          running_{load(source_.compile())} {}

    const KernelSlot& slot_for(std::string_view name) {
        const std::scoped_lock lock{mutex_};
        if (const auto known = slots_.find(name); known != slots_.end()) {
            return known->second;
        }
        return slots_.try_emplace(std::string{name}, running_.module.kernel(name)).first->second;
    }

    void set(Setting setting) {
        const std::scoped_lock lock{mutex_};
        const std::vector<std::byte> values = setting.apply(running_.module);
        note_write(*find_variable(running_.module, setting.name, nullptr, false), 0, values,
                   nullptr);
        std::erase_if(settings_, [&](const Setting& old) { return old.name == setting.name; });
        const Setting& kept = settings_.emplace_back(std::move(setting));
        write_to_retired(kept.name, kept.is_bytes, kept.apply);
    }

    VariableSlot& variable_for(std::string_view name, const ArgumentType* element,
                               bool is_written) {
        const std::scoped_lock lock{mutex_};
        WatchedVariable found{running_.module, std::string{name}, element, is_written};
        const auto known = std::ranges::find_if(variables_, [&](const VariableSlot& slot) {
            return slot.variable.is_at(*found.symbol()) &&
                   slot.variable.is_asked_as(element, is_written);
        });
        return known != variables_.end() ? *known : variables_.emplace_back(this, std::move(found));
    }

    Module running() {
        const std::scoped_lock lock{mutex_};
        return running_.module;
    }

    Shared<const SymbolState> latest(const WatchedVariable& variable) {
        const std::scoped_lock lock{mutex_};
        return variable.symbol();
    }

    void write(WatchedVariable& variable, std::size_t offset, std::span<const std::byte> values) {
        const std::scoped_lock lock{mutex_};
        variable.write(offset, values);
        note_write(*variable.symbol(), offset, values, &variable);
        write_to_retired(variable.name(), true, [&](const Module& old) {
            const auto symbol = find_variable(old, variable.name(), nullptr, true);
            write_variable(*symbol, values, memory_of(*symbol).view(offset, values.size()),
                           nullptr);
        });
    }

    void watch(const std::stop_token& stop) {
        while (rest(stop, options_.interval)) {
            unload_unused();
            try {
                if (source_.has_changed() && settle(stop)) {
                    reload(stop);
                }
            } catch (const std::exception& error) {
                log_warning("cannot look for changes: {}", error.what());
            } catch (...) {
                log_warning("the include callback threw");
            }
        }
    }

private:
    [[nodiscard]] Version load(const Image& image) const {
        Version version{load_compiled(Access::state(device_)->context, image), std::nullopt};
        if (options_.keep_variables) {
            version.kept.emplace(device_, version.module, image);
        }
        return version;
    }

    static bool is_unused(const Module& old) noexcept {
        return Access::state(old).use_count() == 1;
    }

    /// Unloading waits for the GPU, which is no work for a thread that launches or writes.
    void unload_unused() {
        std::vector<Module> unused;  // which outlasts the lock
        const std::scoped_lock lock{mutex_};
        const auto [first, last] = std::ranges::partition(retired_, std::not_fn(is_unused));
        unused.assign(first, last);
        retired_.erase(first, last);
    }

    /// A graph or a plain `Kernel` may still run an earlier version. One that has no such variable,
    /// or has it with another type, is left as it is.
    void write_to_retired(std::string_view name, bool is_bytes,
                          const std::function<void(const Module&)>& write) {
        for (const Module& old : retired_) {
            if (is_unused(old)) {
                continue;
            }
            try {
                if (is_bytes) {
                    check_same_type(name, running_.module, old);
                }
                write(old);
            } catch (const Error& error) {
                if (error.code() == ErrorCode::arguments_refused) {
                    log_warning("an earlier version that is still in use is not written to: {}",
                                error.what());
                } else if (error.code() != ErrorCode::not_found) {
                    throw;
                }
            }
        }
    }

    /// Each byte is remembered by the last to write it.
    void note_write(const SymbolState& symbol, std::size_t offset,
                    std::span<const std::byte> values, const WatchedVariable* writer) {
        if (running_.kept) {
            running_.kept->note_write(memory_of(symbol).view(offset, values.size()), values);
        }
        for (VariableSlot& slot : variables_) {
            if (&slot.variable != writer && slot.variable.is_at(symbol)) {
                slot.variable.forget(offset, values.size());
            }
        }
    }

    bool settle(const std::stop_token& stop) {
        for (auto before = source_.snapshot(); rest(stop, settling_time);) {
            if (auto now = source_.snapshot(); now == std::exchange(before, now)) {
                return source_.has_changed();
            }
        }
        return false;
    }

    /// All kernels are checked, and the variables set, before any is swapped. It gives up if
    /// launches must pause and do not within `patience`.
    bool swap_in(Version& next, std::chrono::milliseconds patience) {
        const Module& module = next.module;
        const std::scoped_lock lock{mutex_};
        std::vector<Kernel> kernels;
        for (const auto& [name, slot] : slots_) {
            kernels.push_back(module.kernel(name));
            if (const auto change =
                    signature_change(slot.latest().signature(), kernels.back().signature())) {
                fail(ErrorCode::arguments_refused,
                     "kernel {} no longer takes the same arguments: {}", printable(name), *change);
            }
        }
        for (const Setting& setting : settings_) {
            setting.apply(module);
            if (setting.is_bytes) {
                check_same_type(setting.name, running_.module, module);
            }
        }
        std::vector<Shared<const SymbolState>> symbols;
        for (const VariableSlot& slot : variables_) {
            symbols.push_back(slot.variable.carry_to(module, running_.module));
        }
        std::optional<LaunchPause> pause;
        if (running_.kept && next.kept) {
            next.kept->note_all_writes();
            if (running_.kept->has_changeable() &&
                !pause.emplace(slots_).takes_effect_in(patience)) {
                return false;
            }
            const auto is_in_graph = [](const auto& one) { return one.second.is_in_graph(); };
            running_.kept->carry_to(*next.kept, std::ranges::any_of(slots_, is_in_graph));
        }
        retired_.push_back(std::exchange(running_, std::move(next)).module);
        for (auto symbol = symbols.begin(); VariableSlot & slot : variables_) {
            slot.variable.follow(*symbol++);
        }
        auto kernel = kernels.begin();
        for (auto& entry : slots_) {
            entry.second.follow(*kernel++);
        }
        return true;
    }

    /// False if the watching ends first.
    bool replace_with(Version next, const std::stop_token& stop) {
        // Only this thread replaces the version, and types need no lock.
        if (running_.kept && next.kept && running_.kept->has_changeable()) {
            running_.kept->find_types();
            next.kept->find_types();
        }
        for (std::chrono::milliseconds patience{50}; !swap_in(next, patience); patience *= 2) {
            if (!rest(stop, patience)) {
                return false;
            }
        }
        return true;
    }

    void reload(const std::stop_token& stop) {
        Reload outcome;
        try {
            const Image image = source_.compile();
            // Names and members take a compile of their own, which must not hold up a write.
            if (!image.kernels().empty()) {
                static_cast<void>(image.kernels().front().knowledge());
            }
            if (source_.has_changed()) {
                return;  // they may be missing
            }
            outcome.log = image.log();
            if (!replace_with(load(image), stop)) {
                return;
            }
        } catch (const Error& error) {
            if (source_.has_changed()) {
                return;  // it may have been half written
            }
            outcome.error = error;
            log_warning("the old kernels keep running: {}", error.what());
        }
        call_host("the reload callback", options_.on_reload, outcome);
    }

    Device device_;
    WatchOptions options_;
    WatchedSource source_;

    std::mutex mutex_;  ///< for the rest
    Version running_;
    std::vector<Module> retired_;
    KernelSlots slots_;
    std::vector<Setting> settings_;  ///< in order, since two names may mean one variable
    std::list<VariableSlot> variables_;
};

namespace {

WatchOptions completed(WatchOptions options, const Device& device) {
    if (options.interval.count() <= 0) {
        fail(ErrorCode::bad_request, "the interval is {} ms, and must be at least 1",
             options.interval.count());
    }
    options.interval = std::min<std::chrono::milliseconds>(options.interval, std::chrono::years{1});
    options.compile = options_for(Access::state(device)->context->device(), options.compile);
    return options;
}

}  // namespace

class Watcher {
public:
    Watcher(const Device& device, const std::filesystem::path& file, WatchOptions options)
        : versions_{std::make_shared<Versions>(device, file,
                                               completed(std::move(options), device))},
          thread_{start_thread(
              [versions = versions_](const std::stop_token& stop) { versions->watch(stop); })} {}
    Watcher(const Watcher&) = delete;
    Watcher(Watcher&&) = delete;
    Watcher& operator=(const Watcher&) = delete;
    Watcher& operator=(Watcher&&) = delete;

    ~Watcher() {
        // The reload callback may drop the last handle.
        if (thread_.get_id() == std::this_thread::get_id()) {
            thread_.request_stop();
            thread_.detach();
        }
    }

    [[nodiscard]] Versions& versions() const noexcept { return *versions_; }

private:
    std::shared_ptr<Versions> versions_;
    std::jthread thread_;
};

Module running_version(const WatchedModule& module) {
    return Access::state(module)->versions().running();
}

Shared<const SymbolState> latest_symbol(const VariableSlot& slot) {
    return slot.versions->latest(slot.variable);
}

void write_watched(VariableSlot& slot, std::size_t offset, std::size_t size,
                   std::span<const std::byte> values) {
    if (values.size() != size) {
        fail(ErrorCode::arguments_refused,
             "the symbol has {}, and the host's values have {}; for a part of it, take a view",
             counted(size, "byte"), values.size());
    }
    slot.versions->write(slot.variable, offset, values);
}

}  // namespace detail

Kernel WatchedKernel::current() const {
    return state_->latest();
}

detail::Shared<const Kernel> WatchedKernel::borrow() const {
    return state_->borrow();
}

WatchedModule::WatchedModule(const Device& device, const std::filesystem::path& file,
                             WatchOptions options)
    : state_{std::make_shared<detail::Watcher>(device, file, std::move(options))} {}

WatchedKernel WatchedModule::kernel(std::string_view name) const {
    return detail::Access::make<WatchedKernel>(std::shared_ptr<const detail::KernelSlot>{
        state_.pointer(), &state_->versions().slot_for(name)});
}

detail::Shared<detail::VariableSlot> WatchedModule::variable(std::string_view name,
                                                             const detail::ArgumentType* element,
                                                             bool is_written) const {
    return std::shared_ptr<detail::VariableSlot>{
        state_.pointer(), &state_->versions().variable_for(name, element, is_written)};
}

void WatchedModule::set_described(std::string_view name, const detail::Argument& value) const {
    auto apply = [name = std::string{name},
                  copy = detail::Access::make<Value>(value)](const Module& module) {
        return detail::set_in_one(module, name, detail::describe(copy));
    };
    state_->versions().set(
        {std::string{name}, std::move(apply), detail::is_checked_by_size(value.type)});
}

void WatchedModule::set_described(std::string_view name, detail::HostValues values) const {
    auto apply = [name = std::string{name}, element = values.element,
                  bytes =
                      std::vector(values.bytes.begin(), values.bytes.end())](const Module& module) {
        detail::set_variable({&module, 1}, name, detail::HostValues{bytes, element});
        return bytes;
    };
    state_->versions().set(
        {std::string{name}, std::move(apply), detail::is_checked_by_size(values.element)});
}

}  // namespace gantry
