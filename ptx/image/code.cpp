#include "ptx/image/code.hpp"

#include "ptx/image/cubin.hpp"
#include "ptx/image/declarations.hpp"
#include "ptx/image/ptx_module.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/log.hpp"

#include <algorithm>

namespace gantry::detail {

Code::Code(std::string name, Arch arch, std::function<std::string()> unpack, Relatives relatives)
    : name_{std::move(name)},
      arch_{std::move(arch)},
      unpack_{std::move(unpack)},
      relatives_{std::move(relatives)} {}

Code::Code(std::string name, Arch arch, std::string bytes, std::optional<Contents> contents,
           Relatives relatives)
    : name_{std::move(name)}, arch_{std::move(arch)}, relatives_{std::move(relatives)} {
    bytes_.get([&] { return std::move(bytes); });
    if (contents) {
        contents_.get([&] { return std::move(*contents); });
    }
}

const std::string& Code::bytes() const {
    return bytes_.get(unpack_);
}

Contents Code::read(std::string_view bytes) const {
    Contents contents = is_ptx() ? read_ptx(bytes, name_) : read_cubin(bytes, name_);
    // A fatbin may offer PTX for a later architecture than the one it was written for.
    if (is_ptx() ? contents.arch.number > arch_.number : contents.arch.number != arch_.number) {
        fail(ErrorCode::bad_input, "{} is damaged: it holds code for {}", name_,
             to_string(contents.arch));
    }
    return contents;
}

const Contents& Code::contents() const {
    return contents_.get([this] { return unpack_ ? read(unpack_()) : read(bytes()); });
}

bool Code::is_only_in_cubin(std::string_view variable) const {
    try {
        return origin() != nullptr && !relatives_.ptx.empty() &&
               std::ranges::count(relatives_.ptx.front()->contents().variables, variable,
                                  &VariableRecord::symbol) == 0;
    } catch (const Error&) {
        return false;  // the compiler's own PTX is no reason to stop
    }
}

Kind Code::kind_of(const VariableRecord& variable) const {
    try {
        for (const auto& ptx : relatives_.ptx) {
            const std::vector<VariableRecord>& all = ptx->contents().variables;
            const auto twin = std::ranges::find(all, variable.symbol, &VariableRecord::symbol);
            if (twin != all.end() && twin->size == variable.size && twin->kind != Kind::unknown) {
                return twin->kind;
            }
        }
    } catch (const Error& error) {
        log_warning("{}", error.what());
    }
    return variable.kind;
}

KernelRecord Code::completed(KernelRecord kernel) const {
    if (origin() != nullptr) {
        kernel.probe = origin()->probe_for(kernel.symbol);
    }
    // A mangled symbol tells nearly all that PTX would, which is then not worth unpacking.
    if (origin() == nullptr ? kernel.symbol.starts_with("_Z") : has_only_plain_types(kernel)) {
        return kernel;
    }
    for (const auto& ptx : relatives_.ptx) {
        try {
            if (const KernelRecord* twin = ptx->contents().find(kernel.symbol)) {
                add_ptx_kinds(kernel, *twin);
            }
        } catch (const Error& error) {
            if (origin() == nullptr) {
                throw;
            }
            log_warning("{}", error.what());  // the compiler's own PTX is no reason to stop
        }
    }
    return kernel;
}

DebugInfo Code::read_own_debug_info() const {
    if (!contents().has_debug_info) {
        return {};
    }
    try {
        const std::string unpacked = unpack_ ? unpack_() : "";
        const std::string& whole = unpack_ ? unpacked : bytes();
        return is_ptx() ? read_ptx_debug_info(whole, name_, contents())
                        : read_cubin_debug_info(whole, name_, contents());
    } catch (const Error& error) {
        log_warning("parameter names and struct members are unknown: {}", error.what());
        return {};
    }
}

std::optional<Declarations> Code::debug_info_for(std::string_view symbol) const {
    const DebugInfo& own = debug_info_.get([this] { return read_own_debug_info(); });
    return own.empty() && origin() != nullptr ? origin()->debug_info_for(symbol)
                                              : declarations_in(own, symbol);
}

Code::IndexedPtx Code::index_ptx(bool needs_lines) const {
    IndexedPtx indexed;
    try {
        std::vector<std::string_view> modules;
        if (needs_lines) {
            if (origin() != nullptr) {
                indexed.own_texts = origin()->ptx_with_lines();
            }
        } else if (is_ptx()) {
            modules.emplace_back(bytes());
        } else if (relatives_.built_from.empty()) {
            indexed.own_texts = ptx_in_cubin(bytes(), name_);
        } else {
            for (const auto& ptx : relatives_.built_from) {
                modules.emplace_back(ptx->bytes());
            }
        }
        modules.insert(modules.end(), indexed.own_texts.begin(), indexed.own_texts.end());
        if (!modules.empty()) {
            indexed.program = std::make_unique<const PtxProgram>(modules);
        }
    } catch (const Error& error) {
        log_debug("the PTX of {} is left unread: {}", name_, error.what());
    }
    return indexed;
}

const PtxProgram* Code::program() const {
    return ptx_.get([this] { return index_ptx(false); }).program.get();
}

const PtxProgram* Code::program_with_lines() const {
    return ptx_with_lines_.get([this] { return index_ptx(true); }).program.get();
}

}  // namespace gantry::detail
