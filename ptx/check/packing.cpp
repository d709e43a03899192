#include "ptx/check/packing.hpp"

#include "ptx/check/words.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/types/host_types.hpp"

#include <algorithm>
#include <cstring>

// The first time that a type meets a parameter, `match` decides how the two fit, and the answer is
// kept with the signature. From then on, packing an argument is a look at that answer and a copy.
namespace gantry::detail {
namespace {

/// `Border::Mode` for `Filter::Mode`, where another parameter shows that the kernel has both. Their
/// enumerators may be alike, or unknown.
bool is_for_another_param(const SignatureState& kernel, std::size_t index, const Type& host) {
    const Type& own = *kernel.known.params[index].type;
    return is_integer(host) && !host.tag.empty() && host.tag == own.tag &&
           host.spelling != own.spelling &&
           std::ranges::any_of(kernel.known.params, [&](const Declared& other) {
               return other.type->spelling == host.spelling;
           });
}

/// `launch` has all the arguments, if they are known, so that a refusal can suggest another order.
[[gnu::cold, gnu::noinline]] const Fit& match_anew(const LaunchSubject& launch, std::size_t index,
                                                   const Argument& argument) {
    const SignatureState& state = *Access::state(launch.signature);
    const Type& known = *state.known.params[index].type;
    if (const TypeRef host = host_type(*argument.type); is_for_another_param(state, index, *host)) {
        refuse({FindingKind::type, Misfit{Misfit::Reason::kind, *host}, index}, {launch.signature});
    }
    if (!needs_debug_info(argument, known)) {
        const Param& param = state.params[index];
        auto result = match(argument, {known, param.offset(), param.size()});
        if (Fit* fit = std::get_if<Fit>(&result)) {
            return state.fits.add(index, argument, std::move(*fit));
        }
    }
    auto result = match(argument, slot_of(launch.signature, index));
    if (const Misfit* misfit = std::get_if<Misfit>(&result)) {
        refuse({FindingKind::type, *misfit, index}, launch);
    }
    return state.fits.add(index, argument, std::get<Fit>(std::move(result)));
}

[[gnu::noinline]] const Fit& fit_and_write(const LaunchSubject& launch, std::size_t index,
                                           const Argument& argument, std::byte* block,
                                           bool is_strict) {
    const SignatureState& state = *Access::state(launch.signature);
    const Fit* found = state.fits.find(index, argument);
    const Fit& fit = found != nullptr ? *found : match_anew(launch, index, argument);
    if (is_strict && fit.is_conversion) [[unlikely]] {
        refuse({FindingKind::conversion, host_type(*argument.type), index}, launch);
    }
    std::byte* const place = block + state.params[index].offset();
    if (fit.is_copy) {
        copy_value(place, argument.bytes, argument.size);
    } else if (!convert_number(fit.from, argument.bytes, fit.to, place)) [[unlikely]] {
        Number number{fit.from};
        std::copy_n(argument.bytes, fit.from.size, number.bytes.begin());
        refuse({FindingKind::value, number, index}, launch);
    }
    return fit;
}

[[gnu::noinline]] PackedArguments pack_any_arguments(const Signature& signature,
                                                     std::span<const Argument> arguments,
                                                     std::span<std::byte> block,
                                                     PackingRules rules) {
    const auto shortcuts = Access::state(signature)->fits.shortcuts();
    const LaunchSubject launch{signature, arguments};
    if (arguments.size() != shortcuts.size()) [[unlikely]] {
        refuse_count(signature, arguments.size());
    }
    PackedArguments packed{block, arguments};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Argument& argument = arguments[i];
        bool has_pointer = false;
        if (shortcuts[i].is_for(argument)) [[likely]] {
            copy_value(block.data() + shortcuts[i].offset, argument.bytes, argument.size);
            has_pointer = shortcuts[i].pointee_alignment != 0;
        } else {
            has_pointer = !fit_and_write(launch, i, argument, block.data(), rules.is_strict)
                               .pointers.empty() ||
                          argument.type->kind == ArgumentKind::handle;
        }
        packed.has_foreign_pointers |= has_pointer && !is_buffer_of(rules.context, argument);
        if (argument.shared_bytes != 0) [[unlikely]] {
            if (packed.shared_bytes != 0) {
                refuse({FindingKind::second_shared_arrays, {}, i}, launch);
            }
            packed.shared_bytes = argument.shared_bytes;
        }
    }
    return packed;
}

}  // namespace

// Nearly every list is of numbers and pointers whose types have fitted before. That loop calls
// nothing, and so stays in registers.
PackedArguments pack_arguments(const Signature& signature, std::span<const Argument> arguments,
                               std::span<std::byte> block, PackingRules rules) {
    const FitCache& fits = Access::state(signature)->fits;
    if (!fits.takes_words(arguments.size())) [[unlikely]] {
        return pack_any_arguments(signature, arguments, block, rules);
    }
    std::uint32_t foreign_alignments = 0;
    for (const FitCache::Shortcut* next = fits.shortcuts().data();
         const Argument& argument : arguments) {
        const FitCache::Shortcut* const shortcut = next++;
        std::byte* const place = block.data() + shortcut->offset;
        if (!shortcut->is_for(argument) || argument.shared_bytes != 0) [[unlikely]] {
            const FitCache::Narrowed& narrowed =
                fits.narrowed()[static_cast<std::size_t>(&argument - arguments.data())];
            if (!rules.is_strict &&
                narrowed.type.load(std::memory_order_acquire) == argument.type &&
                narrow_plainly(narrowed.narrowing, argument.bytes, place)) {
                continue;
            }
            return pack_any_arguments(signature, arguments, block, rules);
        }
        // These two cover any size from four to eight.
        const std::size_t rest = argument.size - 4;
        const std::byte* const value = argument.bytes;
        foreign_alignments |= argument.owner == rules.context ? 0 : shortcut->pointee_alignment;
        std::memcpy(place, value, 4);
        std::memcpy(place + rest, value + rest, 4);
    }
    return {block, arguments, 0, foreign_alignments != 0 || rules.context == nullptr};
}

void pack_argument(const Signature& signature, std::size_t index, const Argument& argument,
                   std::span<std::byte> block, bool is_strict) {
    if (index >= signature.params().size()) {
        refuse({FindingKind::extra_argument, {}, index}, {signature});
    }
    fit_and_write({signature}, index, argument, block.data(), is_strict);
}

std::vector<std::byte> pack_values(const Signature& signature, std::span<const Value> values,
                                   bool is_strict) {
    std::vector<Argument> arguments(values.size());
    std::ranges::transform(values, arguments.begin(),
                           [](const Value& value) { return describe(value); });
    std::vector<std::byte> block(signature.param_bytes());
    pack_arguments(signature, arguments, block, {is_strict});
    return block;
}

std::size_t natural_offset(std::size_t index, const Argument& argument, std::size_t end) {
    const auto refusal = [index](std::string_view problem) {
        return Error{ErrorCode::arguments_refused,
                     fmt::format("argument {} {}", index + 1, problem), index};
    };
    const ArgumentType& type = *argument.type;
    if (type.kind == ArgumentKind::long_double) {
        throw refusal(long_double_problem);
    }
    if (type.alignment == 0) {
        throw refusal("is bytes of unknown alignment; give the ParamPacker the kernel's signature");
    }
    if (type.alignment > max_natural_alignment) {
        throw refusal(
            fmt::format("is aligned to {} bytes, and above {} its offset depends on the "
                        "architecture; give the ParamPacker the kernel's signature",
                        type.alignment, max_natural_alignment));
    }
    const std::size_t offset = aligned_up(end, type.alignment);
    if (offset + argument.size > max_param_bytes) {
        throw refusal(fmt::format("would end at byte {}, past the limit of {}; {}",
                                  offset + argument.size, max_param_bytes, large_param_advice));
    }
    return offset;
}

std::vector<PassedPointer> pointers_passed(const Signature& signature,
                                           const PackedArguments& packed) {
    std::vector<PassedPointer> passed;
    for (std::size_t i = 0; i < packed.arguments.size(); ++i) {
        const Argument& argument = packed.arguments[i];
        for (const PointerMember& pointer :
             Access::state(signature)->fits.find(i, argument)->pointers) {
            if (!argument.is_empty_view()) {
                passed.push_back({i, address_in(argument.bytes + pointer.offset)});
            }
        }
    }
    return passed;
}

}  // namespace gantry::detail
