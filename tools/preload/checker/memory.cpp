#include "tools/preload/checker/memory.hpp"

#include <algorithm>

namespace gantry::preload {
namespace {

using detail::AddressInfo;
using detail::Reach;

/// Whether something that was not seen has taken the allocation's place.
bool is_replaced(const FollowedAllocations::Known& known, std::uint64_t address) noexcept {
    try {
        return detail::allocation_id(address) != known.id;
    } catch (const std::exception&) {
        return true;
    }
}

}  // namespace

void FollowedAllocations::add(const Known& known) {
    const Allocation& place = known.place;
    const std::uint64_t end = place.start + place.bytes;
    const std::scoped_lock lock{mutex_};
    auto first = by_start_.lower_bound(place.start);
    if (first != by_start_.begin() && std::prev(first)->second.place.holds(place.start)) {
        --first;
    }
    by_start_.erase(first, by_start_.lower_bound(end));
    by_start_.emplace(place.start, known);
    lowest_ = std::min(lowest_.load(), place.start);
    highest_ = std::max(highest_.load(), end);
}

bool FollowedAllocations::set_freed(std::uint64_t start, bool is_freed) noexcept {
    const std::scoped_lock lock{mutex_};
    const auto known = by_start_.find(start);
    return known != by_start_.end() && std::exchange(known->second.is_freed, is_freed) != is_freed;
}

std::optional<FollowedAllocations::Known> FollowedAllocations::find(
    std::uint64_t address) const noexcept {
    if (address < lowest_ || address >= highest_) {
        return std::nullopt;
    }
    const std::scoped_lock lock{mutex_};
    const auto next = by_start_.upper_bound(address);
    return next != by_start_.begin() && std::prev(next)->second.place.holds(address)
               ? std::optional{std::prev(next)->second}
               : std::nullopt;
}

AddressInfo ProgramMemory::look_up(std::uint64_t address) const noexcept {
    // A graph gives one address to allocations that do not live at the same time.
    std::optional<Reach> in_graph;
    for (const Allocation& one : circumstances_.of_graph) {
        if (one.holds(address) || one.holds(address - 1)) {
            const Reach own = detail::reach_around(address, one.start, one.bytes);
            const Reach other = in_graph.value_or(own);
            in_graph = {std::min(own.begin, other.begin), std::max(own.end, other.end)};
        }
    }
    if (in_graph) {
        return {.allocation = *in_graph};
    }
    const auto known = allocations_->find(address);
    if (known && known->context_id == context()->id() && !known->is_freed &&
        circumstances_.trusts_records) {
        has_trusted_a_record_ = true;
        return {.allocation =
                    detail::reach_around(address, known->place.start, known->place.bytes)};
    }
    AddressInfo info = device_.locate(address);
    if (known && !known->context_id) {
        const Reach own = detail::reach_around(address, known->place.start, known->place.bytes);
        if (known->is_freed && (info.is_refused() || !is_replaced(*known, address))) {
            const auto before = allocations_->find(address - 1);
            return {.kind = AddressInfo::Kind::unallocated,
                    .ends_allocation = before && !before->is_freed};
        }
        if (!known->is_freed && !info.is_refused() && !info.allocation.is_within(own) &&
            !is_replaced(*known, address)) {
            info.allocation = own;
        }
    }
    info.is_uncertain =
        (info.kind == AddressInfo::Kind::unallocated && circumstances_.has_device_heap) ||
        (info.kind == AddressInfo::Kind::other_device && circumstances_.is_device_guessed);
    return info;
}

[[gnu::flatten]] AddressInfo ProgramMemory::locate(std::uint64_t address) const noexcept {
    for (const auto& [earlier, info] : std::span{located_}.first(located_count_)) {
        if (earlier == address) {
            return info;
        }
    }
    const AddressInfo info = look_up(address);
    if (located_count_ < located_.size()) {
        std::span{located_}[located_count_++] = {address, info};
    }
    return info;
}

}  // namespace gantry::preload
