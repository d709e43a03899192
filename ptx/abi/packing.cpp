#include "ptx/abi/packing.hpp"

#include "ptx/abi/param_offsets.hpp"
#include "ptx/abi/refusal.hpp"
#include "ptx/abi/signature.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/wording.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace gantry::detail {
namespace {

[[gnu::cold, gnu::noinline]] const Fit& match_anew(const Signature& signature, std::size_t index,
                                                   const Argument& argument,
                                                   std::span<const Argument> all) {
    const SignatureState& state = *Access::state(signature);
    const Type& known = *state.known.params[index].type;
    if (!needs_debug_info(argument, known)) {
        const Param& param = state.params[index];
        auto result = match(argument, {known, param.offset(), param.size()});
        if (Fit* fit = std::get_if<Fit>(&result)) {
            return state.fits.add(index, argument, std::move(*fit));
        }
    }
    auto result = match(argument, slot_of(signature, index));
    if (const Misfit* misfit = std::get_if<Misfit>(&result)) {
        refuse_type(signature, index, *misfit, all);
    }
    return state.fits.add(index, argument, std::get<Fit>(std::move(result)));
}

[[gnu::always_inline]] inline const Fit& check_and_write(const Signature& signature,
                                                         std::size_t index,
                                                         const Argument& argument,
                                                         std::span<const Argument> all,
                                                         std::byte* block, bool is_strict) {
    const SignatureState& state = *Access::state(signature);
    const Fit* found = state.fits.find(index, argument);
    const Fit& fit = found != nullptr ? *found : match_anew(signature, index, argument, all);
    if (is_strict && fit.is_conversion) {
        refuse_conversion(signature, index, argument, all);
    }
    // A copy of a known size is one instruction, and any other is a call.
    std::byte* const place = block + state.params[index].offset();
    if (!fit.is_copy) {
        if (!convert_number(fit.from, argument.bytes, fit.to, place)) {
            refuse_value(signature, index, argument, fit);
        }
    } else if (argument.size == 8) {
        std::memcpy(place, argument.bytes, 8);
    } else if (argument.size == 4) {
        std::memcpy(place, argument.bytes, 4);
    } else {
        std::copy_n(argument.bytes, argument.size, place);
    }
    return fit;
}

[[noreturn, gnu::cold]] void refuse_pointer(const Signature& signature, std::size_t index,
                                            const PointerMember& pointer, std::uint64_t address,
                                            const std::string& obstacle) {
    refuse_argument(
        signature, index,
        fmt::format(
            "{} {:#x}, which is {}",
            pointer.path.empty() ? "points to" : "has " + printable(pointer.path) + " pointing to",
            address,
            obstacle.empty() ? fmt::format("not aligned to the {} bytes that its elements need",
                                           pointer.alignment)
                             : obstacle));
}

void check_pointers(const Signature& signature, std::span<const Argument> arguments,
                    const Reachable& reachable) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Argument& argument = arguments[i];
        if (argument.owner == reachable.context) {
            continue;
        }
        for (const PointerMember& pointer :
             Access::state(signature)->fits.find(i, argument)->pointers) {
            std::uint64_t address = 0;
            std::memcpy(&address, argument.bytes + pointer.offset, sizeof(address));
            if (address == 0) {
                continue;
            }
            const std::string obstacle = reachable.obstacle(*reachable.context, address);
            if (!obstacle.empty() || (address & (pointer.alignment - 1)) != 0) {
                refuse_pointer(signature, i, pointer, address, obstacle);
            }
        }
    }
}

}  // namespace

void check_argument_count(const Signature& signature, std::size_t count) {
    if (count != Access::state(signature)->params.size()) {
        refuse_count(signature, count);
    }
}

void pack_argument(const Signature& signature, std::size_t index, const Argument& argument,
                   std::span<std::byte> block, bool is_strict) {
    if (index >= signature.params().size()) {
        refuse_argument(signature, index, "is one too many");
    }
    check_and_write(signature, index, argument, {}, block.data(), is_strict);
}

void pack_arguments(const Signature& signature, std::span<const Argument> arguments,
                    std::span<std::byte> block, PackingRules rules) {
    check_argument_count(signature, arguments.size());
    // glibc's memset clears a short block with a masked AVX-512 store, which was measured to add
    // 90 ns to a launch. Its memcpy adds nothing.
    static constexpr std::array<std::byte, max_param_bytes> zeros{};
    std::copy_n(zeros.begin(), block.size(), block.begin());

    const Context* own = rules.reachable == nullptr ? nullptr : rules.reachable->context;
    bool has_raw_pointer = false;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Fit& fit =
            check_and_write(signature, i, arguments[i], arguments, block.data(), rules.is_strict);
        has_raw_pointer |= arguments[i].owner != own && !fit.pointers.empty();
    }
    // Afterwards, since a wrong order of arguments is the better thing to be told.
    if (has_raw_pointer && rules.reachable != nullptr) {
        check_pointers(signature, arguments, *rules.reachable);
    }
}

std::size_t natural_offset(std::size_t index, const Argument& argument, std::size_t end) {
    const ArgumentType& type = *argument.type;
    if (type.kind == ArgumentKind::long_double) {
        fail(ErrorCode::arguments_refused, "argument {} {}", index + 1, long_double_problem);
    }
    if (type.alignment == 0) {
        fail(ErrorCode::arguments_refused,
             "argument {} is bytes of unknown alignment; give the ParamPacker the kernel's "
             "signature",
             index + 1);
    }
    if (type.alignment > max_natural_alignment) {
        fail(ErrorCode::arguments_refused,
             "argument {} is aligned to {} bytes, and above {} its offset depends on the "
             "architecture; give the ParamPacker the kernel's signature",
             index + 1, type.alignment, max_natural_alignment);
    }
    const std::size_t offset = aligned_up(end, type.alignment);
    if (offset + argument.size > max_param_bytes) {
        fail(ErrorCode::arguments_refused,
             "argument {} would end at byte {}, past the limit of {}; pass large data in a buffer",
             index + 1, offset + argument.size, max_param_bytes);
    }
    return offset;
}

}  // namespace gantry::detail
