#include "launcher/module/watched_variable.hpp"

#include "launcher/module/module_state.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/signature_change.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/compare.hpp"
#include "ptx/types/host_types.hpp"

#include <algorithm>
#include <utility>

namespace gantry::detail {

bool is_checked_by_size(const ArgumentType* type) {
    if (type == nullptr || type->size == 0 || type->kind == ArgumentKind::unchecked) {
        return true;
    }
    const TypeRef host = host_type(*type);
    return is_blob(*host) || host->is_sized_only;
}

void check_same_type(std::string_view name, const Module& old, const Module& next) {
    const auto typed = [&](const Module& module) {
        return with_type(locate_variable(Access::state(module)->image(), name));
    };
    if (const auto change = variable_change(typed(old), typed(next))) {
        fail(ErrorCode::arguments_refused, "variable {} was written as bytes, and it {}",
             printable(name), *change);
    }
}

WatchedVariable::WatchedVariable(const Module& module, std::string name,
                                 const ArgumentType* element, bool is_written)
    : name_{std::move(name)},
      element_{element},
      is_written_{is_written},
      symbol_{find_variable(module, name_, element, is_written)} {}

bool WatchedVariable::is_at(const SymbolState& other) const noexcept {
    return memory_of(*symbol_).data() == memory_of(other).data();
}

void WatchedVariable::write(std::size_t offset, std::span<const std::byte> values) {
    const DeviceSpan<std::byte> memory = memory_of(*symbol_);
    values_.resize(memory.size());
    has_value_.resize(memory.size());
    write_variable(*symbol_, values, memory.view(offset, values.size()), nullptr);
    std::ranges::copy(values, values_.data() + offset);
    std::fill_n(has_value_.begin() + static_cast<std::ptrdiff_t>(offset), values.size(), true);
}

void WatchedVariable::forget(std::size_t offset, std::size_t size) {
    if (!has_value_.empty()) {
        std::fill_n(has_value_.begin() + static_cast<std::ptrdiff_t>(offset), size, false);
    }
}

Shared<const SymbolState> WatchedVariable::carry_to(const Module& module, const Module& old) const {
    const Shared<const SymbolState> next = find_variable(module, name_, element_, is_written_);
    if (const std::size_t size = memory_of(*next).size(); size != memory_of(*symbol_).size()) {
        fail(ErrorCode::arguments_refused, "variable {} had {}, and now has {}", printable(name_),
             counted(memory_of(*symbol_).size(), "byte"), size);
    }
    if (std::ranges::find(has_value_, true) != has_value_.end()) {
        if (is_checked_by_size(element_)) {
            check_same_type(name_, old, module);
        }
        // As bytes, since another type of element may have replaced a part of one.
        const Symbol<std::byte> bytes = module.symbol<std::byte>(name_);
        std::vector<std::byte> merged = bytes.read();
        for (std::size_t i = 0; i < merged.size(); ++i) {
            merged[i] = has_value_[i] ? values_[i] : merged[i];
        }
        bytes.write(merged);
        keep_pointees(*next, merged);
    }
    return next;
}

}  // namespace gantry::detail
