#include <gantry/module.hpp>

#include "launcher/kernel_state.hpp"
#include "launcher/module_state.hpp"
#include "ptx/abi/kernel_name.hpp"
#include "ptx/abi/signature.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/wording.hpp"
#include "ptx/image/image.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace gantry {
namespace detail {
namespace {

/// True for the cubin, false for the PTX.
bool choose_cubin(const ImageState& image, const DeviceInfo& device) {
    if (!image.cubin.empty() && cubin_runs_on(image.arch, device.arch)) {
        return true;
    }
    if (!image.ptx.empty() && ptx_runs_on(image.arch, device.arch)) {
        return false;
    }
    fail(ErrorCode::bad_input, "{} has code for {}, which does not run on {}; compile it for {}",
         image.name, to_string(image.arch), label_of(device), to_string(device.arch));
}

CUmodule load_code(const std::string& code, const std::string& name) {
    std::string log(std::size_t{1} << 14U, '\0');
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    std::array<void*, 2> values{log.data(), std::bit_cast<void*>(log.size() - 1)};
    CUmodule module{};
    const CUresult result = driver().module_load.attempt(&module, code.c_str(), options.size(),
                                                         options.data(), values.data());
    if (result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_INVALID_IMAGE ||
        result == CUDA_ERROR_INVALID_SOURCE || result == CUDA_ERROR_NO_BINARY_FOR_GPU ||
        result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        log.resize(log.find('\0'));
        fail(ErrorCode::bad_input, "{}{}{}", failure_text("cuModuleLoadDataEx", name, result),
             log.empty() ? "" : "\n", log);
    }
    driver().module_load.check(result, name);
    return module;
}

std::vector<std::string> symbols_from_driver(const ModuleState& module) {
    const ContextScope scope{module.loaded.context()};
    const std::string& name = module.image.name();
    unsigned count = 0;
    driver().module_function_count.about(name, &count, module.loaded.handle());
    std::vector<CUfunction> functions(count);
    if (count != 0) {
        driver().module_functions.about(name, functions.data(), count, module.loaded.handle());
    }
    std::vector<std::string> symbols;
    for (CUfunction function : functions) {
        const char* symbol = nullptr;
        driver().function_name.about(name, &symbol, function);
        symbols.emplace_back(symbol);
    }
    std::ranges::sort(symbols);
    return symbols;
}

Signature signature_from_driver(CUfunction function, const std::string& symbol,
                                std::string_view label, std::string_view image_name) {
    std::vector<Param> params;
    for (;;) {
        std::size_t offset = 0;
        std::size_t size = 0;
        const CUresult result =
            driver().function_param.attempt(function, params.size(), &offset, &size);
        // The driver gives no count; it refuses the first index past the end.
        if (result == CUDA_ERROR_INVALID_VALUE) {
            return make_signature(symbol, std::move(params), image_name);
        }
        driver().function_param.check(result, label);
        params.push_back(make_param(offset, size));
    }
}

}  // namespace

ModuleState::ModuleState(std::shared_ptr<const Context> context, const Image& source)
    : image{source},
      from_cubin{choose_cubin(*Access::state(image), context->device())},
      loaded{std::move(context),
             [this] {
                 return load_code(from_cubin ? Access::state(image)->cubin : image.ptx(),
                                  image.name());
             },
             driver().module_unload} {
    if (from_cubin) {
        std::ranges::transform(image.kernels(), std::back_inserter(symbols), &Signature::symbol);
    } else {
        symbols = symbols_from_driver(*this);
    }
    log_debug("loaded the {} of {} on {}", from_cubin ? "cubin" : "PTX", image.name(),
              label_of(loaded.context().device()));
}

Module load_module(std::shared_ptr<const Context> context, const Image& image) {
    return Access::make<Module>(std::make_shared<const ModuleState>(std::move(context), image));
}

}  // namespace detail

Kernel Module::kernel(std::string_view name) const {
    const Image& image = state_->image;
    const std::size_t index = detail::find_kernel(state_->symbols, name, image.name());
    const std::string& symbol = state_->symbols[index];
    const std::string label = "kernel " + detail::printable(detail::name_of(symbol));

    const detail::ContextScope scope{state_->loaded.context()};
    CUfunction function{};
    detail::driver().module_function.about(label, &function, native(), symbol.c_str());
    const Signature signature =
        state_->from_cubin ? image.kernels()[index]
                           : detail::signature_from_driver(function, symbol, label, image.name());
    const detail::KernelLimits limits = detail::query_limits(function, label);
    return detail::Access::make<Kernel>(
        std::make_shared<const detail::KernelState>(detail::KernelState{
            state_.pointer(), &state_->loaded.context(), function, signature, label, limits}));
}

CUmod_st* Module::native() const noexcept {
    return state_->loaded.handle();
}

}  // namespace gantry
