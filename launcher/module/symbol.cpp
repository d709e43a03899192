#include <gantry/symbol.hpp>

#include "launcher/driver/device_state.hpp"
#include "launcher/memory/addresses.hpp"
#include "launcher/memory/copies.hpp"
#include "launcher/memory/other_streams.hpp"
#include "launcher/memory/texture.hpp"
#include "launcher/module/module_state.hpp"
#include "ptx/check/variables.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/variable_lookup.hpp"
#include "ptx/text/wording.hpp"

#include <bit>
#include <vector>

namespace gantry::detail {

struct SymbolState {
    std::shared_ptr<const ModuleState> module;
    TypedVariable variable;
    std::string label;  ///< "variable d_salt"
    DeviceSpan<std::byte> memory{};
    ElementFit fit{};
    bool holds_texture{false};  ///< it is being set to a `Texture` or a `Surface`
};

namespace {

enum class Typing : unsigned char { bytes, typed };

SymbolState open_symbol(const Module& handle, std::string_view name, Typing typing) {
    const auto& module = Access::state(handle);
    const LocatedVariable found = locate_variable(module->image(), name);
    SymbolState symbol{
        module.pointer(), typing == Typing::typed ? with_type(found) : without_type(found), {}};
    symbol.label = "variable " + printable(symbol.variable.name);
    symbol.memory = module->memory_of(found, symbol.label);
    return symbol;
}

void check_same_size(const SymbolState& symbol, std::size_t host_bytes, std::size_t device_bytes) {
    if (host_bytes != device_bytes) {
        refuse_variable(symbol.variable,
                        fmt::format("{}the host's values have {}; for a part of it, take a view",
                                    device_bytes == symbol.variable.size
                                        ? ""
                                        : fmt::format("the view has {}, and ", device_bytes),
                                    host_bytes));
    }
}

void check_values(const SymbolState& symbol, std::span<const std::byte> values,
                  std::size_t device_bytes, CUstream stream) {
    check_same_size(symbol, values.size(), device_bytes);
    if (symbol.fit.pointers.empty()) [[likely]] {
        return;
    }
    const Context& context = symbol.module->context();
    const DeviceMemory memory{context, stream};
    check_pointers_in(symbol.variable, symbol.fit, values, memory, context.label());
    memory.throw_if_failed();
}

struct CheckedWrite {
    SymbolState symbol;
    std::vector<std::byte> bytes;
};

CheckedWrite checked_write(const Module& module, std::string_view name, const Argument& value) {
    const bool is_unchecked = value.type->kind == ArgumentKind::unchecked;
    SymbolState symbol = open_symbol(module, name, is_unchecked ? Typing::bytes : Typing::typed);
    check_writable(symbol.variable);
    VariableValue fitted = fit_value(symbol.variable, value);
    symbol.fit = std::move(fitted.fit);
    symbol.holds_texture =
        value.type->kind == ArgumentKind::handle && fitted.bytes.size() == value.size;
    if (value.owner != nullptr) {
        value.owner->check_exists();
    }
    check_values(symbol, fitted.bytes, symbol.memory.size(), nullptr);
    return {std::move(symbol), std::move(fitted.bytes)};
}

void check_can_copy_now() {
    check_not_recording("a copy of a variable that names no stream");
}

/// For values that were written at `to`. Gives what the module has kept for the old ones.
std::vector<Pointees::Held> replace_pointees(const SymbolState& symbol,
                                             std::span<const std::byte> values,
                                             DeviceSpan<std::byte> to) {
    const std::uint64_t start = device_address(to.data());
    std::vector<Pointees::Held> added;
    const ElementFit& fit = symbol.fit;
    for (std::size_t at = 0; !fit.pointers.empty() && at < values.size(); at += fit.stride) {
        for (const PointerMember& pointer : fit.pointers) {
            const std::uint64_t address = address_in(&values[at + pointer.offset]);
            if (auto memory = Memory::at(address)) {
                added.push_back({start + at + pointer.offset, address, std::move(memory)});
            }
        }
    }
    if (symbol.holds_texture) {
        const std::uint64_t handle = address_in(values.data());
        added.push_back(
            {start, handle, TextureState::with_handle(symbol.module->context(), handle)});
    }
    return symbol.module->pointees().replace(start, values, std::move(added));
}

/// The stream's earlier kernels may still use the old ones.
[[gnu::noinline]] void replace_pointees_on(CUstream stream, const SymbolState& symbol,
                                           std::span<const std::byte> values,
                                           DeviceSpan<std::byte> to) {
    const std::vector<Pointees::Held> old = replace_pointees(symbol, values, to);
    OtherStreamsMemory memory{symbol.module->context(), stream};
    for (const Pointees::Held& one : old) {
        memory.add(one.value);
    }
    memory.mark_as_used();
}

void write_now(const SymbolState& symbol, std::span<const std::byte> from,
               DeviceSpan<std::byte> to) {
    check_can_copy_now();
    upload_now(symbol.module->context(), from, to);
    static_cast<void>(replace_pointees(symbol, from, to));
}

}  // namespace

DeviceSpan<std::byte> ModuleState::memory_of(const LocatedVariable& variable,
                                             std::string_view label) const {
    CUmodule loaded = handle_of(variable.code);
    const UncapturedScope scope{context()};
    CUdeviceptr address = 0;
    driver().module_variable.about(label, &address, nullptr, loaded,
                                   variable.record->symbol.c_str());
    return DeviceSpan{std::bit_cast<std::byte*>(address), variable.record->size};
}

std::vector<std::byte> set_in_one(const Module& module, std::string_view name,
                                  const Argument& value) {
    CheckedWrite write = checked_write(module, name, value);
    write_now(write.symbol, write.bytes, write.symbol.memory);
    return std::move(write.bytes);
}

void keep_pointees(const SymbolState& symbol, std::span<const std::byte> content) {
    static_cast<void>(replace_pointees(symbol, content, symbol.memory));
}

Shared<const SymbolState> find_variable(const Module& module, std::string_view name,
                                        const ArgumentType* element, bool is_written) {
    SymbolState symbol =
        open_symbol(module, name, element == nullptr ? Typing::bytes : Typing::typed);
    if (element != nullptr) {
        symbol.fit = fit_elements(symbol.variable, *element);
    }
    if (is_written) {
        check_writable(symbol.variable);
    }
    return std::make_shared<const SymbolState>(std::move(symbol));
}

DeviceSpan<std::byte> memory_of(const SymbolState& symbol) noexcept {
    return symbol.memory;
}

void set_variable(std::span<const Module> modules, std::string_view name, const Argument& value) {
    std::vector<CheckedWrite> writes;
    for (const Module& module : modules) {
        writes.push_back(checked_write(module, name, value));
    }
    for (const auto& [symbol, bytes] : writes) {
        write_now(symbol, bytes, symbol.memory);
    }
}

void set_variable(std::span<const Module> modules, std::string_view name, HostValues values) {
    std::vector<Shared<const SymbolState>> symbols;
    for (const Module& module : modules) {
        const SymbolState& symbol =
            *symbols.emplace_back(find_variable(module, name, values.element, true));
        check_values(symbol, values.bytes, symbol.memory.size(), nullptr);
    }
    for (const auto& symbol : symbols) {
        write_now(*symbol, values.bytes, symbol->memory);
    }
}

void write_variable(const SymbolState& symbol, std::span<const std::byte> from,
                    DeviceSpan<std::byte> to, const Stream* stream) {
    if (stream == nullptr) {
        check_values(symbol, from, to.size(), nullptr);
        write_now(symbol, from, to);
    } else {
        check_same_device(*Access::state(*stream), symbol.module->context(), symbol.label);
        check_values(symbol, from, to.size(), stream->native());
        upload_on(*Access::state(*stream), from, to, Vetted::yes);
        if (!symbol.fit.pointers.empty() || symbol.module->pointees().has_had_any()) [[unlikely]] {
            replace_pointees_on(stream->native(), symbol, from, to);
        }
    }
}

void read_variable(const SymbolState& symbol, DeviceSpan<const std::byte> from,
                   std::span<std::byte> to, const Stream* stream) {
    check_same_size(symbol, to.size(), from.size());
    if (stream == nullptr) {
        check_can_copy_now();
        download_now(symbol.module->context(), from, to);
    } else {
        check_same_device(*Access::state(*stream), symbol.module->context(), symbol.label);
        download_on(*Access::state(*stream), from, to, Vetted::yes);
    }
}

}  // namespace gantry::detail
