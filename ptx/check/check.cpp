#include "ptx/check/check.hpp"

#include <algorithm>
#include <array>
#include <exception>

namespace gantry::detail {
namespace {

/// It may take a compile. If that fails, it does so again when the finding is put into words.
std::string_view name_of_param(const Signature& signature, std::size_t index) noexcept {
    try {
        return Access::state(signature)->everything().params[index].name;
    } catch (const std::exception&) {
        return {};
    }
}

/// Looks up the pointers in one launch's arguments.
class PointerCheck {
public:
    PointerCheck(Findings& findings, const Signature& signature, const KnownMemory& memory,
                 bool are_accesses_known, NotedAllocations& noted) noexcept
        : findings_{&findings},
          signature_{&signature},
          memory_{&memory},
          noted_{&noted},
          are_accesses_known_{are_accesses_known} {}

    /// For pointer number `member` of an argument.
    void check_pointer(std::size_t index, const Argument& argument, std::size_t member,
                       std::uint64_t address, std::size_t alignment) const {
        if (address == 0) {
            return;
        }
        const AddressInfo info = memory_->locate(address);
        if (info.is_refused() || (address & (alignment - 1)) != 0) [[unlikely]] {
            judge_pointer(index, argument, member, info);
        } else if (argument.size == sizeof(address)) {
            noted_->add(index, info.allocation);
        }
    }

    /// For a struct, a buffer, or a second type for one parameter.
    [[gnu::noinline]] void check_argument(std::size_t index, const Argument& argument) const {
        if (is_buffer_of(memory_->context(), argument) || argument.is_empty_view()) {
            return;
        }
        if (argument.type->kind == ArgumentKind::handle) {
            if (memory_->context() != nullptr) {
                findings_->push_back({FindingKind::foreign_handle, {}, index});
            }
            return;
        }
        // A buffer that a reset has freed may have the address of a later allocation.
        if (argument.owner != nullptr && !memory_->exists(*argument.owner)) {
            findings_->push_back({FindingKind::lost_buffer, {}, index});
            return;
        }
        const auto& pointers = pointers_of(index, argument);
        for (std::size_t i = 0; i < pointers.size(); ++i) {
            if (pointers[i].is_in_tensor_map || !has_members_judged_by_use(argument)) {
                check_pointer(index, argument, i, address_in(argument.bytes + pointers[i].offset),
                              pointers[i].alignment);
            }
        }
    }

private:
    /// A struct may well hold a host pointer that the kernel leaves alone.
    [[nodiscard]] bool has_members_judged_by_use(const Argument& argument) const noexcept {
        return are_accesses_known_ && (argument.type->kind == ArgumentKind::object ||
                                       argument.type->kind == ArgumentKind::array);
    }

    [[nodiscard]] const std::vector<PointerMember>& pointers_of(std::size_t index,
                                                                const Argument& argument) const {
        return Access::state(*signature_)->fits.find(index, argument)->pointers;
    }

    /// For one that is not plainly good.
    [[gnu::cold, gnu::noinline]] void judge_pointer(std::size_t index, const Argument& argument,
                                                    std::size_t member,
                                                    const AddressInfo& info) const {
        const PointerMember& place = pointers_of(index, argument)[member];
        if (!place.is_in_tensor_map && (has_members_judged_by_use(argument) ||
                                        (are_accesses_known_ && info.ends_allocation))) {
            return;
        }
        const LocatedPointer pointer{place, address_in(argument.bytes + place.offset), info};
        const bool needs_name = info.ends_allocation && place.path.empty();
        if (!is_usable(pointer, needs_name ? name_of_param(*signature_, index) : "")) {
            findings_->push_back({info.is_refused() ? FindingKind::unreachable_pointer
                                                    : FindingKind::misaligned_pointer,
                                  pointer, index});
        }
    }

    Findings* findings_;
    const Signature* signature_;
    const KnownMemory* memory_;
    NotedAllocations* noted_;
    bool are_accesses_known_;
};

bool is_outside(const OutOfRange& range) noexcept {
    return std::ranges::min(range.given) < range.least ||
           !std::ranges::equal(range.given, range.most, std::less_equal{});
}

std::optional<Finding> check_cluster(const LaunchShape& shape, const LaunchLimits& limits) {
    const LaunchBounds& bounds = limits.bounds;
    const Extent cluster = cluster_of(shape, bounds);
    if (shape.cluster && !limits.device.has_clusters) {
        return Finding{FindingKind::no_clusters};
    }
    if (bounds.cluster && cluster != *bounds.cluster) {
        return Finding{FindingKind::required_cluster, Mismatch{cluster, *bounds.cluster}};
    }
    if (bounds.needs_cluster && !bounds.cluster && !shape.cluster) {
        return Finding{FindingKind::missing_cluster};
    }
    if (const OutOfRange range{cluster, 1, limits.device.max_block}; is_outside(range)) {
        return Finding{FindingKind::cluster_range, range};
    }
    return std::nullopt;
}

std::optional<Finding> check_block(const LaunchShape& shape, const LaunchLimits& limits) {
    const DeviceLimits& device = limits.device;
    const std::optional<Extent>& required = limits.bounds.required_block;
    if (required && shape.block != *required) {
        return Finding{FindingKind::required_block, Mismatch{shape.block, *required}};
    }
    if (const OutOfRange range{shape.block, 1, device.max_block}; is_outside(range)) {
        return Finding{FindingKind::block_range, range};
    }
    if (const std::size_t most = limits.bounds.max_block_threads; volume(shape.block) > most) {
        return Finding{FindingKind::block_threads,
                       TooManyThreads{shape.block, most, device.max_block_threads}};
    }
    if (shape.shared_bytes > limits.max_shared_bytes) {
        return Finding{
            FindingKind::shared_bytes,
            Amount{shape.shared_bytes, limits.max_shared_bytes, device.max_shared_bytes}};
    }
    return std::nullopt;
}

/// For a good block and cluster, and a grid with no negative number.
std::optional<Finding> check_grid(const LaunchShape& shape, const LaunchLimits& limits) {
    if (const OutOfRange range{shape.grid, 0, limits.device.max_grid};
        !shape.is_empty() && is_outside(range)) {
        return Finding{FindingKind::grid_range, range};
    }
    const Extent cluster = cluster_of(shape, limits.bounds);
    const auto divides = [](std::int64_t count, std::int64_t step) { return count % step == 0; };
    if (!limits.bounds.grid_counts_clusters && !std::ranges::equal(shape.grid, cluster, divides)) {
        return Finding{FindingKind::partial_cluster, Mismatch{shape.grid, cluster}};
    }
    if (const std::size_t most = limits.bounds.max_cluster_blocks;
        shape.cluster && most != 0 && volume(cluster) > most) {
        return Finding{FindingKind::cluster_blocks, Amount{volume(cluster), most}};
    }
    return std::nullopt;
}

}  // namespace

void check_pointers(Findings& findings, const Signature& signature, const PackedArguments& packed,
                    const KnownMemory& memory, bool are_accesses_known,
                    NotedAllocations& noted) noexcept {
    const PointerCheck check{findings, signature, memory, are_accesses_known, noted};
    const auto shortcuts = Access::state(signature)->fits.shortcuts();
    for (std::size_t i = 0; i < packed.arguments.size(); ++i) {
        const Argument& argument = packed.arguments[i];
        if (argument.owner != nullptr || !shortcuts[i].is_for(argument)) [[unlikely]] {
            check.check_argument(i, argument);
        } else if (shortcuts[i].pointee_alignment != 0 && !argument.is_empty_view()) {
            check.check_pointer(i, argument, 0, address_in(argument.bytes),
                                shortcuts[i].pointee_alignment);
        }
    }
}

std::optional<Finding> check_shape(const LaunchShape& shape, const LaunchLimits& limits) noexcept {
    if (std::ranges::min(shape.grid) < 0) {
        return Finding{FindingKind::grid_range, OutOfRange{shape.grid, 0, limits.device.max_grid}};
    }
    for (const auto check : {check_block, check_cluster, check_grid}) {
        if (auto finding = check(shape, limits)) {
            return finding;
        }
    }
    return std::nullopt;
}

void check_sizes(Findings& findings, const Signature& signature, std::size_t block_bytes,
                 const LaunchShape& shape, const LaunchLimits& limits) noexcept {
    if (block_bytes != signature.param_bytes()) {
        findings.push_back({FindingKind::block_size, Amount{block_bytes, signature.param_bytes()}});
    }
    if (auto finding = check_shape(shape, limits)) {
        findings.push_back(std::move(*finding));
    }
}

bool is_called_an_end(std::string_view name) noexcept {
    constexpr std::array<std::string_view, 4> words{"end", "End", "last", "Last"};
    name.remove_suffix(name.size() - (name.find_last_not_of('_') + 1));
    return std::ranges::any_of(words, [&](std::string_view word) {
        return name.starts_with(word) || name.ends_with(word);
    });
}

bool is_usable(const LocatedPointer& pointer, std::string_view name) noexcept {
    const auto& [member, address, info] = pointer;
    return info.ends_allocation && !member.is_in_tensor_map
               ? is_called_an_end(member.path.empty() ? name : member.path)
               : !info.is_refused() && address % member.alignment == 0;
}

}  // namespace gantry::detail
