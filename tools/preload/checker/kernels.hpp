#pragma once

#include "launcher/driver/context.hpp"
#include "ptx/check/foreign.hpp"
#include "tools/preload/checker/loaded_code.hpp"
#include "tools/preload/checker/reporter.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace gantry::preload {

/// A handle that the program launches, in one context.
struct SeenKernel {
    SeenKernel(const Signature& signature, const detail::Context& its_context)
        : context{&its_context}, check{signature, its_context.device().limits} {}

    [[nodiscard]] const Signature& signature() const noexcept { return check.signature(); }

    /// The `CUfunction` of a `CUkernel` too. It needs the context current.
    [[nodiscard]] CUfunction loaded_function() const;

    const detail::Context* context;
    detail::ForeignCheck check;
    CUfunction handle{nullptr};
    bool is_library_kernel{false};  ///< so `handle` is a `CUkernel`
    CodeHandle owner{};             ///< neither, if its load was not seen
    bool is_skipped{false};
    bool is_wished{false};                          ///< for the capture
    std::atomic<std::uint64_t>* launches{nullptr};  ///< of all that have its symbol
};

/// Which code is behind each of the program's handles.
class Kernels {
public:
    explicit Kernels(Reporter& reporter) noexcept : reporter_{&reporter} {}

    void add(std::shared_ptr<const LoadedCode> code);
    void remove(CodeHandle code);

    // As in `Watcher`.
    void found(CUmodule module, CUlibrary library);
    void found(CUfunction function, CUmodule module);
    void found(CUkernel kernel, CUlibrary library);
    void found(CUfunction function, CUkernel kernel);

    /// In the context, or with null in the current one.
    std::shared_ptr<const SeenKernel> kernel(CUfunction handle, CUcontext context);

    /// In the context that work on the stream goes to.
    std::shared_ptr<const SeenKernel> kernel(CUfunction handle, CUstream stream);

    /// Whether a kernel that was launched may call `malloc`, of whose memory the driver knows
    /// nothing.
    [[nodiscard]] bool has_device_heap() const noexcept { return has_device_heap_; }

private:
    using CodeRef = std::shared_ptr<const LoadedCode>;
    using ContextId = unsigned long long;

    /// The address of a module or a library.
    using Key = std::uintptr_t;

    struct Owner {
        CodeRef code;
        std::vector<CUfunction> handles{};
        std::vector<Key> modules{};  ///< of a library
    };

    struct Handle {
        CodeRef code{};
        bool is_library_kernel{false};
        std::vector<std::pair<ContextId, std::shared_ptr<const SeenKernel>>> seen{};
    };

    void add_handle(CUfunction handle, const CodeRef& code, bool is_library_kernel);
    [[nodiscard]] CodeRef code_of(Key owner) const;
    const detail::Context& context_of(CUcontext handle, ContextId id);
    std::shared_ptr<const SeenKernel> make_kernel(CUfunction handle, Handle known,
                                                  const detail::Context& context);

    Reporter* reporter_;
    detail::Lazy<std::vector<Image>> sources_;
    std::atomic<bool> has_device_heap_{false};

    std::mutex mutex_;
    std::unordered_map<Key, Owner> owners_;
    std::unordered_map<CUfunction, Handle> handles_;
    std::map<ContextId, std::shared_ptr<const detail::Context>> contexts_;
    std::map<std::string, std::atomic<std::uint64_t>> launches_;
};

}  // namespace gantry::preload
