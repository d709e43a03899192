#pragma once

#include "launcher/driver/context.hpp"
#include "launcher/module/pointees.hpp"
#include "ptx/check/bounds.hpp"
#include "ptx/image/image.hpp"
#include "ptx/os/thread.hpp"
#include "ptx/signature/variable_lookup.hpp"

#include <gantry/image.hpp>
#include <gantry/module.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace gantry::detail {

class ModuleState {
public:
    /// One cubin or PTX module is loaded at once. A library may have hundreds, so those wait.
    ModuleState(std::shared_ptr<const Context> context, const Image& source);

    [[nodiscard]] const Context& context() const noexcept { return *context_; }

    /// Only what runs on the device.
    [[nodiscard]] const Image& image() const noexcept { return image_; }

    /// Null if the image has several.
    [[nodiscard]] CUmodule only_handle() const noexcept { return only_handle_; }

    /// Loads it the first time.
    [[nodiscard]] CUmodule handle_of(const CodeRef& code) const;

    /// For a variable of this module, which an error calls `label`.
    [[nodiscard]] DeviceSpan<std::byte> memory_of(const LocatedVariable& variable,
                                                  std::string_view label) const;

    /// For a kernel of this module. It is analysed the first time.
    [[nodiscard]] std::shared_ptr<const KernelBounds> bounds_of(const Signature& kernel) const;

    [[nodiscard]] Pointees& pointees() const noexcept { return pointees_; }

private:
    std::shared_ptr<const Context> context_;
    mutable Pointees pointees_;  ///< which outlast the unloading, since that waits for the kernels
    Image image_;
    mutable std::mutex mutex_;
    mutable std::map<CodeRef, Owned<CUmodule>> loaded_;
    mutable std::map<std::pair<CodeRef, std::string>, Lazy<std::shared_ptr<const KernelBounds>>>
        bounds_;
    CUmodule only_handle_{};
};

Module load_module(std::shared_ptr<const Context> context, const Image& image);

/// Has the module keep what the variable's whole content, as the host has written it, points to.
void keep_pointees(const SymbolState& symbol, std::span<const std::byte> content);

/// As `set_variable`, and it gives the bytes that it wrote.
std::vector<std::byte> set_in_one(const Module& module, std::string_view name,
                                  const Argument& value);

}  // namespace gantry::detail
