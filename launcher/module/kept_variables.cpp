#include "launcher/module/kept_variables.hpp"

#include "launcher/driver/device_state.hpp"
#include "launcher/memory/addresses.hpp"
#include "launcher/module/module_state.hpp"
#include "ptx/check/variables.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/numbers.hpp"
#include "ptx/signature/signature_change.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/demangle.hpp"
#include "ptx/types/leaves.hpp"

#include <algorithm>

namespace gantry::detail {
namespace {

/// The watching thread may copy while the host captures a blocking stream, which a copy on the
/// default stream would ruin.
template <class... Params>
void copy_aside(const Device& device, const Call<CUresult (*)(Params...)>& copy, auto to, auto from,
                std::size_t size) {
    const Stream stream{device, {.non_blocking = true}};
    const UncapturedScope scope{*Access::state(device)->context};
    copy(to, from, size, stream.native());
    driver().stream_synchronize(stream.native());
}

bool is_all_zeros(std::span<const std::byte> bytes) {
    return std::ranges::all_of(bytes, [](std::byte one) { return one == std::byte{}; });
}

bool is_same_content(std::span<const std::byte> one, std::span<const std::byte> other) {
    return one.size() == other.size() ? std::ranges::equal(one, other)
                                      : is_all_zeros(one) && is_all_zeros(other);
}

std::string_view without_scopes(std::string_view name) {
    const std::size_t scope =
        name.substr(0, name.ends_with('>') ? name.find('<') : name.size()).rfind("::");
    return scope == std::string_view::npos ? name : name.substr(scope + 2);
}

}  // namespace

KeptVariables::KeptVariables(const Device& device, const Module& module, const Image& compiled)
    : device_{device}, module_{module}, compiled_{compiled} {
    for (const Builds& builds : Access::state(Access::state(module)->image())->modules) {
        for (const VariableRecord& record : builds.front()->contents().variables) {
            if (std::string name = name_of(record.symbol); !is_toolkits_variable(name)) {
                const LocatedVariable located{builds.front(), &record};
                const auto memory =
                    Access::state(module)->memory_of(located, "variable " + printable(name));
                Kept& kept = variables_.emplace_back(Kept{located, std::move(name), memory});
                kept.initial = read(kept);
                kept.expected = kept.initial;
            }
        }
    }
    std::ranges::sort(variables_, {}, &Kept::address);
}

std::uint64_t KeptVariables::Kept::address() const noexcept {
    return device_address(memory.data());
}

bool KeptVariables::has_changeable() const noexcept {
    return std::ranges::any_of(variables_, [](const Kept& one) {
        return one.located.record->space == MemorySpace::global;
    });
}

void KeptVariables::find_types() const {
    if (!variables_.empty()) {
        static_cast<void>(with_type(variables_.front().located));
    }
}

void KeptVariables::note_write(DeviceSpan<std::byte> to, std::span<const std::byte> values) {
    for (Kept& kept : variables_) {
        const std::uint64_t offset = device_address(to.data()) - kept.address();
        if (offset < kept.memory.size()) {
            kept.expected.resize(kept.memory.size());
            std::ranges::copy(values, &kept.expected[offset]);
        }
    }
}

void KeptVariables::note_all_writes() {
    for (Kept& kept : variables_) {
        kept.expected = read(kept);
    }
}

void KeptVariables::carry_to(const KeptVariables& next, bool is_in_graph) const {
    for (const Kept& written : next.variables_) {
        if (const Kept* pointee = variable_pointed_at(written.expected)) {
            fail(
                ErrorCode::arguments_refused,
                "variable {} is set to point to the old version's {}; point it to a buffer instead",
                printable(written.name), printable(pointee->name));
        }
    }
    if (has_changeable()) {
        const Context& context = Access::state(module_)->context();
        const UncapturedScope scope{context};
        context.wait_by_freeing();
    }
    for (const Kept& from : variables_) {
        const Kept* to = namesake_in(next, from);
        if (to == nullptr) {
            continue;
        }
        if (Content content = read(from); !is_same_content(content, from.expected)) {
            const std::string problem = is_in_graph ? "belongs to a version that a graph still runs"
                                                    : obstacle(from, content, *to);
            if (!problem.empty()) {
                fail(ErrorCode::arguments_refused,
                     "kernels have written to variable {}, which cannot be kept, since it {}; to "
                     "start it afresh, rename it, or turn keep_variables off",
                     printable(from.name), problem);
            }
            next.write(*to, std::move(content));
        }
    }
}

KeptVariables::Content KeptVariables::read(const Kept& variable) const {
    Content content(variable.memory.size());
    copy_aside(device_, driver().copy_to_host_async, content.data(), variable.address(),
               content.size());
    return is_all_zeros(content) ? Content{} : std::move(content);
}

void KeptVariables::write(const Kept& variable, Content content) const {
    content.resize(variable.memory.size());
    copy_aside(device_, driver().copy_to_device_async, variable.address(), content.data(),
               content.size());
}

const KeptVariables::Kept* KeptVariables::namesake_in(const KeptVariables& next,
                                                      const Kept& variable) const {
    const auto symbol_of = [](const Kept& one) -> auto& { return one.located.record->symbol; };
    if (const auto same = std::ranges::find(next.variables_, symbol_of(variable), symbol_of);
        same != next.variables_.end()) {
        return &*same;
    }
    // The symbol changes with a namespace, and for a function's static with the function's type.
    std::vector<const Kept*> moved;
    for (const Kept& one : next.variables_) {
        if (without_scopes(one.name) == without_scopes(variable.name) &&
            std::ranges::count(variables_, symbol_of(one), symbol_of) == 0) {
            moved.push_back(&one);
        }
    }
    if (std::ranges::count(moved, variable.name, &Kept::name) == 1) {
        return *std::ranges::find(moved, variable.name, &Kept::name);
    }
    return moved.size() == 1 ? moved.front() : nullptr;
}

std::string KeptVariables::obstacle(const Kept& from, const Content& content,
                                    const Kept& to) const {
    const TypedVariable before = with_type(from.located);
    const TypedVariable after = with_type(to.located);
    if (const auto change = variable_change(before, after)) {
        return *change;
    }
    // NVRTC's debug information has no type for a function's static variable.
    if (is_opaque(*before.type) != is_opaque(*after.type)) {
        return "has moved into or out of a function";
    }
    if (is_opaque(*before.type) &&
        (before.number == Kind::unknown || after.number == Kind::unknown)) {
        return "has a type that the compiler tells only outside a function";
    }
    if (is_const(after)) {
        return "is now const";
    }
    if (std::string stale = stale_address(*before.type, content); !stale.empty()) {
        return stale;
    }
    return is_same_content(from.initial, to.initial) ? "" : "now has another initial value";
}

const KeptVariables::Kept* KeptVariables::variable_pointed_at(const Content& content) const {
    for (std::size_t at = 0; at + sizeof(std::uint64_t) <= content.size();
         at += sizeof(std::uint64_t)) {
        const std::uint64_t address = address_in(&content[at]);
        const auto after = std::ranges::upper_bound(variables_, address, {}, &Kept::address);
        if (after != variables_.begin() &&
            address - after[-1].address() < after[-1].memory.size()) {
            return &after[-1];
        }
    }
    return nullptr;
}

std::string KeptVariables::stale_address(const Type& type, const Content& content) const {
    if (const Kept* pointee = variable_pointed_at(content)) {
        return fmt::format("points to the old version's {}", printable(pointee->name));
    }
    // No address tells a function, a vtable or a string literal, so the types and the code must.
    const auto code_has = [this](std::string_view word) {
        return compiled_.ptx().empty() || compiled_.ptx().find(word) != std::string::npos;
    };
    const bool has_indirect_calls = code_has(".callprototype");
    const bool has_literals = code_has("$str");
    const auto may_be_stale = [&](const Leaf& leaf) {
        if (leaf.type == nullptr || leaf.type->kind != Kind::pointer) {
            return leaf.type == nullptr && leaf.size >= sizeof(std::uint64_t) && has_indirect_calls;
        }
        const Type& core = core_of(*leaf.type);
        return core.kind == Kind::function ||
               (is_number(core) ? core.is_byte && has_literals : has_indirect_calls);
    };
    const std::vector<Leaf> leaves =
        is_opaque(type) ? std::vector{Leaf{0, content.size(), nullptr, {}}} : leaves_of(type);
    return !content.empty() && std::ranges::any_of(leaves, may_be_stale)
               ? "may lead to a function or a string of the old version"
               : "";
}

}  // namespace gantry::detail
