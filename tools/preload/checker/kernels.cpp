#include "tools/preload/checker/kernels.hpp"

#include "launcher/module/drivers_layout.hpp"
#include "launcher/module/jit_target.hpp"
#include "ptx/signature/lookup.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/wording.hpp"
#include "tools/preload/checker/calls.hpp"
#include "tools/preload/checker/pools.hpp"

#include <bit>

namespace gantry::preload {
namespace {

using detail::driver;
using detail::KernelRecord;

std::uintptr_t key_of(CodeHandle code) noexcept {
    return std::bit_cast<std::uintptr_t>(code.module) | std::bit_cast<std::uintptr_t>(code.library);
}

CUkernel as_kernel(CUfunction handle) noexcept {
    return reinterpret_cast<CUkernel>(handle);
}

/// Null if the handle is not of that kind.
const char* symbol_of(CUfunction handle, bool is_library_kernel) {
    const char* symbol = nullptr;
    const CUresult result = is_library_kernel
                                ? calls().kernel_name.attempt(&symbol, as_kernel(handle))
                                : calls().function_name.attempt(&symbol, handle);
    return result == CUDA_SUCCESS ? symbol : nullptr;
}

/// With no code, if that cannot be read.
detail::LocatedKernel located_in(const LoadedCode* code, const std::string& symbol,
                                 const detail::DeviceInfo& device) {
    try {
        if (const std::optional<Image>& image = code == nullptr ? std::nullopt : code->image()) {
            return detail::locate_kernel(code_for(*image, device), symbol);
        }
    } catch (const Error& error) {
        detail::log_debug("the code of {} is left unread: {}", symbol, error.what());
    }
    return {};
}

KernelRecord record_of(const detail::LocatedKernel& located, const std::string& symbol,
                       CUfunction handle, bool is_library_kernel) {
    KernelRecord read = located.code ? *located.record : KernelRecord{symbol};
    if (located.code && !located.code->is_ptx()) {
        return read;
    }
    // compute-sanitizer would report a question past the last parameter as the program's error.
    const std::size_t most = located.code ? read.params.size() : SIZE_MAX;
    return is_library_kernel
               ? with_drivers_layout(read, calls().kernel_param, as_kernel(handle), symbol, most)
               : with_drivers_layout(read, driver().function_param, handle, symbol, most);
}

/// A source gives names and types, but not PTX: the program may have been built with other macros.
Signature signature_for(const detail::CodeRef& code, KernelRecord record,
                        std::span<const Image> sources, Reporter& reporter) {
    for (const Image& source : sources) {
        const detail::CodeRef& told = detail::Access::state(source)->modules.front().front();
        const KernelRecord* twin = told->contents().find(record.symbol);
        if (twin != nullptr && same_param_sizes(record, *twin)) {
            record.probe = told->origin()->probe_for(record.symbol);
            auto fetch = [told, symbol = record.symbol] { return told->debug_info_for(symbol); };
            return make_signature(code ? code->completed(record) : record, source.name(), fetch,
                                  code);
        }
        if (twin != nullptr) {
            reporter.note(fmt::format("the program's {} has other parameters than that in --source",
                                      detail::printable(record.symbol)));
        }
    }
    return code ? signature_with(code, std::move(record)) : make_signature(record, "the program");
}

bool calls_malloc(const detail::Code& code) {
    constexpr std::string_view name = "malloc";
    const std::string& bytes = code.bytes();
    for (std::size_t at = 0; (at = bytes.find(name, at + 1)) != std::string::npos;) {
        if (!detail::is_identifier_char(bytes[at - 1]) &&
            !detail::is_identifier_char(bytes[at + name.size()])) {
            return true;
        }
    }
    return false;
}

}  // namespace

CUfunction SeenKernel::loaded_function() const {
    CUfunction function = handle;
    if (is_library_kernel) {
        calls().kernel_function(&function, as_kernel(handle));
    }
    return function;
}

void Kernels::add(CodeRef code) {
    const CodeHandle handle = code->handle();
    remove(handle);  // one that went with its context
    const std::scoped_lock lock{mutex_};
    owners_[key_of(handle)] = {std::move(code)};
}

void Kernels::remove(CodeHandle code) {
    const std::scoped_lock lock{mutex_};
    const auto owner = owners_.extract(key_of(code));
    if (!owner) {
        return;
    }
    const auto erase_own = [&](auto& map, const auto& keys) {
        for (const auto& key : keys) {
            if (const auto one = map.find(key);
                one != map.end() && one->second.code == owner.mapped().code) {
                map.erase(one);
            }
        }
    };
    erase_own(handles_, owner.mapped().handles);
    erase_own(owners_, owner.mapped().modules);
}

Kernels::CodeRef Kernels::code_of(Key owner) const {
    const auto known = owners_.find(owner);
    return known == owners_.end() ? nullptr : known->second.code;
}

void Kernels::add_handle(CUfunction handle, const CodeRef& code, bool is_library_kernel) {
    // One that is asked for again keeps its analysis.
    Handle& known = handles_[handle];
    if (known.code == code && known.is_library_kernel == is_library_kernel) {
        return;
    }
    known = {code, is_library_kernel};
    if (const auto owner = code ? owners_.find(key_of(code->handle())) : owners_.end();
        owner != owners_.end()) {
        owner->second.handles.push_back(handle);
    }
}

void Kernels::found(CUmodule module, CUlibrary library) {
    const std::scoped_lock lock{mutex_};
    const Key key = key_of({.module = module});
    const CodeRef code = code_of(key_of({.library = library}));
    if (!code) {
        owners_.erase(key);
    } else if (code_of(key) != code) {
        owners_[key] = {code};
        owners_[key_of(code->handle())].modules.push_back(key);
    }
}

void Kernels::found(CUfunction function, CUmodule module) {
    const std::scoped_lock lock{mutex_};
    add_handle(function, code_of(key_of({.module = module})), false);
}

void Kernels::found(CUkernel kernel, CUlibrary library) {
    const std::scoped_lock lock{mutex_};
    add_handle(reinterpret_cast<CUfunction>(kernel), code_of(key_of({.library = library})), true);
}

void Kernels::found(CUfunction function, CUkernel kernel) {
    const std::scoped_lock lock{mutex_};
    const auto known = handles_.find(reinterpret_cast<CUfunction>(kernel));
    add_handle(function, known == handles_.end() ? nullptr : CodeRef{known->second.code}, false);
}

const detail::Context& Kernels::context_of(CUcontext handle, ContextId id) {
    if (const std::scoped_lock lock{mutex_}; contexts_.contains(id)) {
        return *contexts_.at(id);
    }
    if (handle == nullptr) {
        driver().context_current(&handle);
    }
    auto made = detail::Context::observe(handle);
    const std::scoped_lock lock{mutex_};
    return *contexts_.try_emplace(id, std::move(made)).first->second;
}

[[gnu::noinline]] std::shared_ptr<const SeenKernel> Kernels::make_kernel(
    CUfunction handle, Handle known, const detail::Context& context) {
    // A launch on a stream needs no current context, but a question about its function may.
    const detail::ContextSwitch current{context.handle()};
    const char* name = symbol_of(handle, known.is_library_kernel);
    if (name == nullptr) {
        known.is_library_kernel = !known.is_library_kernel;
        name = symbol_of(handle, known.is_library_kernel);
    }
    if (name == nullptr) {
        detail::fail(ErrorCode::driver_failed, "the driver does not know the kernel's handle");
    }
    const std::string symbol = name;
    const Settings& settings = reporter_->settings();
    const std::vector<Image>& sources = sources_.get([&] {
        std::vector<Image> images;
        images.reserve(settings.sources.size());
        for (const std::string& bundle : settings.sources) {
            images.push_back(Image::from_bytes(std::as_bytes(std::span{bundle}), "--source"));
        }
        return images;
    });
    const detail::LocatedKernel located = located_in(known.code.get(), symbol, context.device());
    const Signature signature =
        signature_for(located.code, record_of(located, symbol, handle, known.is_library_kernel),
                      sources, *reporter_);
    if (located.code && !has_device_heap_ && calls_malloc(*located.code)) {
        has_device_heap_ = true;
    }

    const auto kernel = std::make_shared<SeenKernel>(signature, context);
    kernel->handle = handle;
    kernel->is_library_kernel = known.is_library_kernel;
    kernel->owner = known.code ? known.code->handle() : CodeHandle{};
    kernel->is_skipped = std::ranges::any_of(settings.skipped, [&](const std::string& one) {
        return detail::is_named_by(one, signature);
    });
    kernel->is_wished =
        settings.capture && detail::is_named_by(settings.capture->kernel, signature);
    if (kernel->check.has_ptx()) {
        for (const std::string& advice : advice_on_pools()) {
            reporter_->note(advice);
        }
    }
    std::unique_lock lock{mutex_};
    const auto [count, is_new] = launches_.try_emplace(symbol);
    kernel->launches = &count->second;
    lock.unlock();
    if (is_new && !kernel->is_skipped) {
        reporter_->add(
            {.kind = Record::Kind::kernel, .kernel = signature.name(), .symbol = symbol});
    }
    return kernel;
}

std::shared_ptr<const SeenKernel> Kernels::kernel(CUfunction handle, CUstream stream) {
    std::unique_lock lock{mutex_};
    // A module is loaded in one context, so the driver need not be asked which.
    if (const Handle& known = handles_[handle];
        known.seen.size() == 1 && known.seen.front().second->owner.module != nullptr) {
        return known.seen.front().second;
    }
    lock.unlock();
    CUcontext context{};
    if (detail::names_its_context(stream)) {
        driver().stream_context(stream, &context);
    }
    return kernel(handle, context);
}

std::shared_ptr<const SeenKernel> Kernels::kernel(CUfunction handle, CUcontext context) {
    ContextId id = 0;
    driver().context_id(context, &id);
    const auto in_context = [&](const Handle& known) {
        const auto seen = std::ranges::find(known.seen, id, [](auto& one) { return one.first; });
        return seen == known.seen.end() ? nullptr : seen->second;
    };
    std::unique_lock lock{mutex_};
    const Handle& known = handles_[handle];
    auto seen = in_context(known);
    if (seen != nullptr && known.code) [[likely]] {
        return seen;
    }
    const Handle origin{known.code, known.is_library_kernel};
    lock.unlock();
    // If its load was not seen, its unload may not have been, and the handle be another kernel's.
    if (const char* name = seen == nullptr ? nullptr : symbol_of(handle, seen->is_library_kernel);
        name != nullptr && seen->signature().symbol() == name) {
        return seen;
    }
    auto made = make_kernel(handle, origin, context_of(context, id));
    lock.lock();
    Handle& now = handles_[handle];
    if (auto other = in_context(now); other != nullptr && other != seen) {
        return other;
    }
    std::erase_if(now.seen, [&](const auto& one) { return one.first == id; });
    return now.seen.emplace_back(id, std::move(made)).second;
}

}  // namespace gantry::preload
