#pragma once

#include "ptx/abi/fit.hpp"

#include <atomic>
#include <forward_list>
#include <mutex>
#include <vector>

namespace gantry::detail {

/// For each parameter, the argument types that have fitted it. Entries are only added, so finding
/// one takes no lock.
class FitCache {
public:
    explicit FitCache(std::size_t params) : newest_(params) {}

    [[nodiscard]] const Fit* find(std::size_t index, const Argument& argument) const noexcept {
        for (const Entry* entry = newest_[index].load(std::memory_order_acquire); entry != nullptr;
             entry = entry->older) {
            if (entry->type == argument.type && entry->size == argument.size) {
                return &entry->fit;
            }
        }
        return nullptr;
    }

    const Fit& add(std::size_t index, const Argument& argument, Fit fit) const {
        const std::scoped_lock lock{mutex_};
        if (const Fit* known = find(index, argument)) {
            return *known;
        }
        entries_.push_front({argument.type, argument.size, newest_[index].load(), std::move(fit)});
        newest_[index].store(&entries_.front(), std::memory_order_release);
        return entries_.front().fit;
    }

private:
    struct Entry {
        const ArgumentType* type;
        std::size_t size;
        const Entry* older;
        Fit fit;
    };

    mutable std::vector<std::atomic<const Entry*>> newest_;
    mutable std::mutex mutex_;
    mutable std::forward_list<Entry> entries_;
};

}  // namespace gantry::detail
