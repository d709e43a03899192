#include "ptx/check/foreign.hpp"

#include "ptx/check/verdicts.hpp"
#include "ptx/image/param_offsets.hpp"
#include "ptx/types/leaves.hpp"

#include <algorithm>

namespace gantry::detail {
namespace {

/// cuBLAS passes 1,720 bytes, where its kernels declare one untyped parameter of 2,352 or
/// 4,080.
constexpr std::size_t least_opaque_buffer = 1024;

const Overrun* overrun_in(const Finding& finding) noexcept {
    const auto* overrun = std::get_if<OverrunRef>(&finding.facts);
    return overrun == nullptr ? nullptr : overrun->get();
}

bool points_to_code(const BlockPart& part) noexcept {
    return part.type->element && part.type->element->kind == Kind::function;
}

bool has_overrun_at(const Findings& findings, std::size_t offset) noexcept {
    return std::ranges::any_of(findings, [&](const Finding& finding) {
        const Overrun* overrun = overrun_in(finding);
        return overrun != nullptr && overrun->base.kind == Base::Kind::parameter &&
               overrun->base.offset == offset;
    });
}

enum class Shortfall : unsigned char { harmless, doubtful, wrong };

/// For a block that ends inside the last parameter, or else `wrong`.
Shortfall shortfall_in_last(const Signature& signature, std::size_t block_bytes) {
    const auto [type, offset, size] = slot_of(signature, signature.params().size() - 1);
    if (block_bytes <= offset) {
        return Shortfall::wrong;
    }
    if (type.has_members) {
        const std::vector<Leaf> leaves = leaves_of(type);
        const bool lacks_only_padding =
            leaves.empty() || offset + leaves.back().offset + leaves.back().size <= block_bytes;
        return lacks_only_padding ? Shortfall::harmless : Shortfall::wrong;
    }
    return size <= sizeof(std::uint64_t) || is_number(type) ? Shortfall::wrong
                                                            : Shortfall::doubtful;
}

Shortfall shortfall_of(const KernelBounds& bounds, std::size_t block_bytes) {
    if (bounds.is_known() && bounds.footprint().param_bytes_read() > block_bytes) {
        return Shortfall::wrong;
    }
    const Signature& signature = bounds.signature();
    for (std::size_t i = 0; i < signature.params().size(); ++i) {
        const Slot slot = slot_of(signature, i);
        if (slot.size >= least_opaque_buffer && !slot.type.has_members) {
            return slot.type.spelling.empty() ? Shortfall::harmless : Shortfall::doubtful;
        }
    }
    const Shortfall in_last = shortfall_in_last(signature, block_bytes);
    if (block_bytes == unpadded_bytes(signature)) {
        return in_last == Shortfall::harmless ? Shortfall::doubtful : Shortfall::wrong;
    }
    const bool is_unread = bounds.why_unknown().empty();
    return is_unread ? std::min(in_last, Shortfall::doubtful) : in_last;
}

}  // namespace

// The program may have raised the kernel's limit on shared memory, so only the device's counts.
ForeignCheck::ForeignCheck(const Signature& signature, const DeviceLimits& device)
    : bounds_{signature}, limits_{limits_of(Access::state(signature)->bounds, {}, device)} {
    const BlockParts parts{signature};
    for (const auto& [offset, base] : pointers_among(parts, bounds_.bases())) {
        const BlockPart part = parts.at(offset);
        if (!base && (bounds_.why_unknown().empty() || points_to_code(part))) {
            continue;
        }
        const Type* element = part.element();
        const std::size_t alignment = element == nullptr ? 1 : element->alignment;
        pointers_.push_back({part.argument,
                             offset,
                             {offset - signature.params()[part.argument].offset(),
                              std::max<std::size_t>(alignment, 1), part.path},
                             part.parameter,
                             base});
    }
}

ForeignVerdict ForeignCheck::check_size(std::size_t block_bytes) const {
    if (block_bytes >= signature().param_bytes()) {
        return {};
    }
    ForeignVerdict verdict;
    if (const Shortfall shortfall = shortfall_of(bounds_, block_bytes);
        shortfall != Shortfall::harmless) {
        (shortfall == Shortfall::wrong ? verdict.wrong : verdict.doubtful)
            .push_back({FindingKind::block_size, Amount{block_bytes, signature().param_bytes()}});
    }
    return verdict;
}

/// A program may keep a pointer outside its array, as for indices that start at 1.
bool ForeignCheck::is_certain(const Overrun& overrun, const BoundedLaunch& launch) const {
    const auto& [own, info, address, is_read_only] = overrun.given;
    if (info.is_uncertain) {
        return false;
    }
    if (!address || (overrun.witness.fault == Witness::Fault::misaligned && !info.is_refused())) {
        return true;
    }
    const std::optional<std::int64_t> offset = overrun.witness.offset;
    if (!offset) {
        const std::uint64_t next = aligned_up(*address, allocation_alignment);
        return next == *address || launch.memory->locate(next).is_refused();
    }
    const std::uint64_t reached = *address + static_cast<std::uint64_t>(*offset);
    const AddressInfo there = launch.memory->locate(reached);
    if (there.is_refused()) {
        return true;
    }
    if (there.allocation.end == unbounded_reach.end) {
        return *address != 0 && !info.is_refused();
    }
    const Reach room{there.allocation.begin + *offset, there.allocation.end + *offset};
    if (room.begin <= 0 && room.end > 0) {
        return true;  // it is the pool that the pointer's own memory is from
    }
    const auto pointer = std::ranges::find(pointers_, overrun.base.offset, &Pointer::offset);
    return bounds_.footprint()
        .find_witness(pointer->base.value_or(0), launch.values, {room})
        .has_value();
}

void ForeignCheck::add_doubtful_pointers(ForeignVerdict& verdict,
                                         const BoundedLaunch& launch) const {
    for (const auto& [argument, offset, member, name, base] : pointers_) {
        const std::uint64_t address = address_in(launch.values.block + offset);
        if (address == 0) {
            continue;
        }
        const AddressInfo info = launch.memory->locate(address);
        if (!info.is_refused() && address % member.alignment == 0) [[likely]] {
            continue;
        }
        const LocatedPointer pointer{member, address, info};
        if (!is_usable(pointer, name) && !has_overrun_at(verdict.wrong, offset) &&
            !has_overrun_at(verdict.doubtful, offset) &&
            !(base && prove_base(bounds_, *base, launch))) {
            verdict.doubtful.push_back({info.is_refused() ? FindingKind::unreachable_pointer
                                                          : FindingKind::misaligned_pointer,
                                        pointer, argument});
        }
    }
}

ForeignVerdict ForeignCheck::check(std::span<const std::byte> block, const LaunchShape& shape,
                                   const KnownMemory& memory) const {
    const std::size_t param_bytes = Access::state(signature())->param_bytes;
    if (block.size() < param_bytes) [[unlikely]] {
        return check_size(block.size());
    }
    if (!is_plain_shape(shape, limits_) && (shape.is_empty() || check_shape(shape, limits_))) {
        return {};
    }
    const PackedArguments packed{block.first(param_bytes)};
    NotedAllocations none;  // NOLINT(misc-const-correctness): that would clear all its room
    const BoundedLaunch launch{packed, values_of(packed.block, shape), &memory, none};
    const bool may_be_proved = bounds_.why_unknown().empty();
    if (may_be_proved && !bounds_.uses_handles() && is_plainly_proved(bounds_, launch)) {
        return {.is_proved = true};
    }
    ForeignVerdict verdict;
    for (Finding& finding : check_launch(signature(), packed, shape, limits_, &memory, &bounds_)) {
        const Overrun* overrun = overrun_in(finding);
        // A program may read a texture's bits as another type on purpose.
        const auto* handle = std::get_if<BadHandle>(&finding.facts);
        const bool is_doubtful = overrun != nullptr
                                     ? !is_certain(*overrun, launch)
                                     : handle != nullptr && handle->fault == BadHandle::Fault::form;
        (is_doubtful ? verdict.doubtful : verdict.wrong).push_back(std::move(finding));
    }
    add_doubtful_pointers(verdict, launch);
    verdict.is_proved = may_be_proved && verdict.wrong.empty() && verdict.doubtful.empty() &&
                        std::ranges::all_of(bounds_.bases(), [](const Base& base) {
                            return base.why_unknown.empty();
                        });
    for (std::size_t i = 0; verdict.is_proved && i < bounds_.sources().size(); ++i) {
        verdict.is_proved = prove_base(bounds_, i, launch);
    }
    return verdict;
}

Findings ForeignCheck::explain_refusal(std::size_t block_bytes, const LaunchShape& shape,
                                       std::size_t max_block_threads,
                                       std::size_t max_shared_bytes) const {
    LaunchLimits limits = limits_;
    limits.bounds.max_block_threads = max_block_threads;
    limits.max_shared_bytes = max_shared_bytes;
    Findings findings;
    check_sizes(findings, signature(), std::max(block_bytes, signature().param_bytes()), shape,
                limits);
    return findings;
}

}  // namespace gantry::detail
