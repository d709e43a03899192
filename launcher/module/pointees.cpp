#include "launcher/module/pointees.hpp"

#include "ptx/signature/numbers.hpp"

namespace gantry::detail {

std::vector<Pointees::Held> Pointees::replace(std::uint64_t start, std::span<const std::byte> bytes,
                                              std::vector<Held> added) {
    std::vector<Held> overwritten;
    if (added.empty() && !has_had_any_) {
        return overwritten;
    }
    has_had_any_ = true;
    const std::scoped_lock lock{mutex_};
    for (auto next = by_place_.lower_bound(start);
         next != by_place_.end() && next->first - start + sizeof(Held::value) <= bytes.size();) {
        const auto one = next++;
        if (address_in(&bytes[one->first - start]) != one->second.value) {
            overwritten.push_back(std::move(by_place_.extract(one).mapped()));
        }
    }
    for (Held& one : added) {
        by_place_[one.place] = std::move(one);
    }
    return overwritten;
}

}  // namespace gantry::detail
