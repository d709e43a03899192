#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/compile.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/detail/variables.hpp>
#include <gantry/device.hpp>
#include <gantry/error.hpp>
#include <gantry/kernel.hpp>
#include <gantry/symbol.hpp>

#include <cstddef>
#include <filesystem>  // and chrono's durations; all of <chrono> is slow to compile
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace gantry {

namespace detail {
class Watcher;
class KernelSlot;
struct VariableSlot;

GANTRY_API Shared<const SymbolState> latest_symbol(const VariableSlot& slot);
GANTRY_API void write_watched(VariableSlot& slot, std::size_t offset, std::size_t size,
                              std::span<const std::byte> values);
}  // namespace detail

/// The outcome of one change to a watched file.
struct Reload {
    /// Why the new version was rejected, and the old kernels keep running. Empty if the new version
    /// is in use.
    std::optional<Error> error;

    /// The compiler's warnings.
    std::string log{};
};

/// Set the fields by name, since later releases add more.
struct WatchOptions {
    CompileOptions compile{};

    /// Called on the watching thread after each attempt to reload. An error also goes to the log.
    std::function<void(const Reload&)> on_reload{};

    /// How often the files are checked for changes.
    std::chrono::milliseconds interval{100};

    /// Whether a `__device__` variable that kernels have changed keeps its value in a new version.
    /// If not, it starts again from its initial value and what the host has written.
    bool keep_variables{true};
};

/// A kernel of a `WatchedModule`, which always launches the latest version. It is a thread-safe
/// handle that is cheap to copy.
class GANTRY_API WatchedKernel {
public:
    /// Launches the latest version. It queues and throws as `Kernel::launch` does, and waits while
    /// a reload copies variables.
    template <class... Args>
    void launch(const detail::LaunchCall& config, const Args&... args) const {
        borrow()->launch(config, args...);
    }

    /// The latest version as a plain `Kernel`, which later reloads do not change. It goes on using
    /// that version's variables, which the host's writes still reach.
    [[nodiscard]] Kernel current() const;

private:
    friend detail::Access;
    explicit WatchedKernel(const detail::Shared<const detail::KernelSlot>& state) noexcept
        : state_{state} {}

    [[nodiscard]] detail::Shared<const Kernel> borrow() const;

    detail::Shared<const detail::KernelSlot> state_;
};

class WatchedModule;

/// A variable of a `WatchedModule`. Values written through it are written again to each later
/// version. It is a thread-safe handle that is cheap to copy.
template <class T>
class WatchedSymbol {
    using Element = std::remove_const_t<T>;

public:
    /// The number of elements.
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    /// The `count` elements that start at element `offset`. Throws `bad_request` if the range
    /// reaches past the end.
    [[nodiscard]] WatchedSymbol view(std::size_t offset, std::size_t count) const {
        detail::check_view(offset, count, size_);
        WatchedSymbol part = *this;
        part.offset_ += offset;
        part.size_ = count;
        return part;
    }

    /// These copy to and from the latest version. They wait and throw as `Symbol::write` and
    /// `Symbol::read` do.
    void write(std::span<const T> values) const {
        static_assert(!std::is_const_v<T>, "gantry: a Symbol of a const type cannot be written");
        detail::write_watched(*slot_, offset_ * sizeof(T), size_ * sizeof(T),
                              std::as_bytes(values));
    }
    void write(const T& value) const { write(std::span{&value, 1}); }
    void read(std::span<Element> values) const { current().read(values); }
    [[nodiscard]] std::vector<Element> read() const { return current().read(); }

    /// The latest version's variable, for the host to read or to pass to a kernel.
    [[nodiscard]] Symbol<const T> current() const {
        return Symbol<const T>{detail::latest_symbol(*slot_)}.view(offset_, size_);
    }

private:
    friend WatchedModule;
    explicit WatchedSymbol(const detail::Shared<detail::VariableSlot>& slot)
        : slot_{slot}, size_{detail::memory_of(*detail::latest_symbol(*slot)).size() / sizeof(T)} {}

    detail::Shared<detail::VariableSlot> slot_;
    std::size_t offset_{0};
    std::size_t size_;
};

/// Hot reload: a source file that is compiled and loaded again whenever it or one of its headers
/// changes. A background thread watches the files until the last copy of this object, and the last
/// kernel and symbol from it, are destroyed. It is a thread-safe handle that is cheap to copy.
class GANTRY_API WatchedModule {
public:
    /// Compiles and loads the file now. Throws what `Device::load` throws, `bad_input` if the file
    /// cannot be read, and `bad_request` if the interval is not positive.
    WatchedModule(const Device& device, const std::filesystem::path& file,
                  WatchOptions options = {});

    /// Finds a kernel, and throws, as `Module::kernel` does. From now on, a new version is accepted
    /// only if it has this kernel with the same parameter types. A parameter may be renamed, but a
    /// name that both versions use must keep its position.
    [[nodiscard]] WatchedKernel kernel(std::string_view name) const;

    /// Writes a variable, and waits and throws, as `Module::set` does. The values are written to
    /// each later version before it is used, and a version is accepted only if they fit its
    /// variable.
    template <class Values>
    void set(std::string_view name, const Values& values) const {
        set_described(name, detail::describe_values(values));
    }

    /// Finds a variable, and throws, as `Module::symbol` does. From now on, a new version is
    /// accepted only if it has this variable with the same size and element type.
    template <class T>
    [[nodiscard]] WatchedSymbol<T> symbol(std::string_view name) const {
        return WatchedSymbol<T>{variable(name, detail::element_type<T>(), !std::is_const_v<T>)};
    }

private:
    friend detail::Access;

    [[nodiscard]] detail::Shared<detail::VariableSlot> variable(std::string_view name,
                                                                const detail::ArgumentType* element,
                                                                bool is_written) const;
    void set_described(std::string_view name, const detail::Argument& value) const;
    void set_described(std::string_view name, detail::HostValues values) const;

    detail::Shared<detail::Watcher> state_;
};

}  // namespace gantry
