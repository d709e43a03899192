#include "ptx/signature/fit.hpp"

#include "ptx/signature/type_code.hpp"
#include "ptx/types/enums.hpp"
#include "ptx/types/host_types.hpp"
#include "ptx/types/struct_names.hpp"

namespace gantry::detail {
namespace {

using Match = std::variant<Fit, Misfit>;

using Reason = Misfit::Reason;

Match same_bytes(const Type& host, const Slot& slot) {
    if (host.size != slot.size) {
        return Misfit{Reason::size, host};
    }
    return Fit{.pointers = pointers_in(host, slot.type)};
}

/// An array of no stated length, as an array library has them, is also one of vectors of its
/// numbers.
std::optional<std::string> pointee_difference(const Type& host, const Type& device) {
    if (host.kind != Kind::array || host.size != 0) {
        return element_difference(host, device);
    }
    const auto number = is_number(device) ? std::nullopt : uniform_number(device);
    const bool is_vector = number && device.size > number->size && is_number(*host.element) &&
                           same_number(*number, NumberFormat::of(*host.element));
    return is_vector ? std::nullopt : element_difference(*host.element, device);
}

Match match_pointer(const Type& host, const Slot& slot) {
    const Kind kind = slot.type.kind;
    if (kind == Kind::unknown || kind == Kind::bytes || kind == Kind::word) {
        return same_bytes(host, slot);
    }
    if (kind != Kind::pointer) {
        return Misfit{Reason::kind, host};
    }
    if (const auto difference = pointee_difference(*host.element, *slot.type.element)) {
        return Misfit{Reason::pointee, host, *difference};
    }
    return same_bytes(host, slot);
}

Match convert_to(const Type& host, const Type& device, bool is_literal) {
    const bool keeps_bytes = host.kind == device.kind && host.size == device.size &&
                             (host.sign == device.sign || device.sign == Sign::untold);
    const bool is_same = keeps_bytes && host.tag == device.tag;
    // PTX does not tell an enum or a bool from an integer.
    const bool may_be_same = device.spelling.empty() && is_integer(host) == is_integer(device) &&
                             host.size == device.size && host.kind != Kind::bfloat16;
    return Fit{.is_copy = keeps_bytes,
               .is_conversion = !is_same && !may_be_same && !is_literal,
               .from = NumberFormat::of(host),
               .to = NumberFormat::of(device)};
}

Match match_number(const Type& host, const Slot& slot, bool is_literal) {
    const Type& device = slot.type;
    if (names_differ(host, device)) {
        return Misfit{Reason::kind, host};  // one enum for another
    }
    if (const auto difference = enum_difference(host, device)) {
        return Misfit{Reason::members, host, *difference};
    }
    if (is_floating(device) || (is_integer(device) && is_integer(host))) {
        return convert_to(host, device, is_literal);
    }
    if (device.kind == Kind::pointer && host.is_address) {
        return same_bytes(host, slot);
    }
    const bool may_be_integer = device.kind == Kind::word || device.kind == Kind::named;
    // Some compilers pass a half as a 16-bit integer, and PTX does not tell which was meant.
    const bool may_be_half = is_integer(device) && device.spelling.empty() && host.size == 2;
    if (!is_opaque(device) && !(may_be_integer && is_integer(host)) && !may_be_half) {
        return Misfit{Reason::kind, host};
    }
    if (is_literal && device.kind == Kind::word) {
        return convert_to(host, {.kind = Kind::integer, .size = slot.size}, is_literal);
    }
    if (is_literal) {
        return Misfit{Reason::untyped_number, host};
    }
    return same_bytes(host, slot);
}

/// Their bytes are only counts, so it is their names that tell what the arrays hold.
bool differ_as_shared_arrays(const Type& host, const Type& device) {
    const auto is_one = [](const Type& type) {
        return type.spelling.starts_with("gantry::SharedArrays<");
    };
    return (is_one(host) || is_one(device)) && names_differ(host, device);
}

Match match_object(const Type& host, const Slot& slot) {
    const Type& device = slot.type;
    const bool is_half = is_floating(device) && slot.size == 2;
    if (!is_opaque(device) && !is_half && device.kind != Kind::record &&
        device.kind != Kind::named) {
        return Misfit{Reason::kind, host};
    }
    if (differ_as_shared_arrays(host, device)) {
        return Misfit{Reason::kind, host};
    }
    if (host.size == slot.size) {
        if (const auto difference = object_difference(host, device)) {
            return Misfit{Reason::members, host, *difference};
        }
    }
    return same_bytes(host, slot);
}

}  // namespace

Match match(const Argument& argument, const Slot& slot) {
    Type host = *host_type(*argument.type);
    host.size = argument.size;
    if (argument.type->is_literal) {
        host.spelling = is_integer(host) ? "whole number" : "floating-point number";
    }
    if (slot.size == 0) {
        return Misfit{Reason::texture_reference, host};
    }
    if (host.kind == Kind::long_double) {
        return Misfit{Reason::long_double, host};
    }
    if (host.kind == Kind::unknown) {
        host.spelling = "unchecked value";
        return same_bytes(host, slot);
    }
    if (argument.type->kind == ArgumentKind::handle) {
        const Type& device = slot.type;
        const bool may_be_handle =
            device.kind == Kind::unknown || device.kind == Kind::word ||
            device.kind == Kind::not_pointer ||
            (is_integer(device) && device.sign != Sign::is_signed && device.tag.empty());
        return may_be_handle && slot.size == host.size ? Match{Fit{}} : Misfit{Reason::kind, host};
    }
    if (host.kind == Kind::pointer) {
        return match_pointer(host, slot);
    }
    return is_number(host) ? match_number(host, slot, argument.type->is_literal)
                           : match_object(host, slot);
}

bool needs_debug_info(const Argument& argument, const Type& parameter) {
    if (argument.type->kind == ArgumentKind::unchecked) {
        return false;
    }
    if (parameter.kind <= Kind::named || parameter.spelling.empty() || parameter.is_unresolved) {
        return true;
    }
    const TypeRef host = host_type(*argument.type);
    if (host->enumerators && is_integer(parameter)) {
        return !parameter.tag.empty() && !parameter.enumerators;
    }
    if (parameter.kind == Kind::record) {
        return !parameter.has_members && (host->has_members || host->element) && !is_blob(*host);
    }
    const Type* element = &parameter;
    while (element->element) {
        element = element->element.get();
    }
    return element->kind <= Kind::named && host->element && host->element->kind != Kind::nothing;
}

FitCache::FitCache(std::span<const Param> params)
    : word_count_{params.size()},
      shortcuts_(params.size()),
      narrowed_(params.size()),
      newest_(params.size()) {
    for (std::size_t i = 0; i < params.size(); ++i) {
        shortcuts_[i].offset = static_cast<std::uint16_t>(params[i].offset());
        shortcuts_[i].size = static_cast<std::uint16_t>(params[i].size());
        if (params[i].size() < 4 || params[i].size() > 8) {
            word_count_ = SIZE_MAX;
        }
    }
}

const Fit* FitCache::find(std::size_t index, const Argument& argument) const noexcept {
    for (const Entry* entry = newest_[index].load(std::memory_order_acquire); entry != nullptr;
         entry = entry->older) {
        if (entry->type == argument.type && entry->size == argument.size) {
            return &entry->fit;
        }
    }
    return nullptr;
}

const Fit& FitCache::add(std::size_t index, const Argument& argument, Fit fit) const {
    const std::scoped_lock lock{mutex_};
    if (const Fit* known = find(index, argument)) {
        return *known;
    }
    const Entry& entry = entries_.emplace_front(
        Entry{argument.type, argument.size, newest_[index].load(), std::move(fit)});
    newest_[index].store(&entry, std::memory_order_release);

    const std::vector<PointerMember>& pointers = entry.fit.pointers;
    const bool is_pointer = pointers.size() == 1 && argument.size == 8;
    Shortcut& shortcut = shortcuts_[index];
    if (shortcut.type.load() == nullptr && entry.fit.is_copy && !entry.fit.is_conversion &&
        (pointers.empty() || is_pointer)) {
        shortcut.pointee_alignment =
            is_pointer ? static_cast<std::uint32_t>(pointers.front().alignment)
                       : std::uint32_t{argument.type->kind == ArgumentKind::handle};
        shortcut.type.store(argument.type, std::memory_order_release);
    }
    if (Narrowed& narrowed = narrowed_[index];
        narrowed.type.load() == nullptr && !entry.fit.is_copy) {
        narrowed.narrowing = narrowing_between(entry.fit.from, entry.fit.to);
        narrowed.type.store(narrowed.narrowing == Narrowing::none ? nullptr : argument.type,
                            std::memory_order_release);
    }
    return entry.fit;
}

}  // namespace gantry::detail
