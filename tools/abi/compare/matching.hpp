#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>
#include <vector>

namespace gantry::abi {

/// Pairs the things of an old list with those of a new one, each with at most one.
class Matching {
public:
    Matching(std::size_t old_count, std::size_t new_count)
        : new_of_(old_count), old_of_(new_count) {}

    /// Among those still alone, in order. `old_key(i)` and `new_key(i)` give an optional key.
    template <class OldKey, class NewKey>
    void pair_by(const OldKey& old_key, const NewKey& new_key) {
        if (pairs_ == new_of_.size() || pairs_ == old_of_.size()) {
            return;
        }
        using Key = typename decltype(old_key(0))::value_type;
        std::unordered_map<Key, std::vector<std::size_t>> waiting;
        for (std::size_t i = old_of_.size(); i-- > 0;) {
            if (auto key = old_of_[i] ? std::nullopt : new_key(i)) {
                waiting[std::move(*key)].push_back(i);
            }
        }
        for (std::size_t i = 0; i < new_of_.size(); ++i) {
            const auto key = new_of_[i] ? std::nullopt : old_key(i);
            const auto found = key ? waiting.find(*key) : waiting.end();
            if (found != waiting.end() && !found->second.empty()) {
                pair(i, found->second.back());
                found->second.pop_back();
            }
        }
    }

    /// The same, with one function for the things of both lists.
    template <class List, class Key>
    void pair_by(const List& before, const List& after, const Key& key) {
        pair_by([&](std::size_t i) { return key(before[i]); },
                [&](std::size_t i) { return key(after[i]); });
    }

    void pair(std::size_t old_index, std::size_t new_index) {
        new_of_[old_index] = new_index;
        old_of_[new_index] = old_index;
        ++pairs_;
    }

    [[nodiscard]] std::size_t pairs() const noexcept { return pairs_; }
    [[nodiscard]] std::optional<std::size_t> new_of(std::size_t i) const { return new_of_[i]; }
    [[nodiscard]] std::optional<std::size_t> old_of(std::size_t i) const { return old_of_[i]; }

private:
    std::vector<std::optional<std::size_t>> new_of_;
    std::vector<std::optional<std::size_t>> old_of_;
    std::size_t pairs_{0};
};

}  // namespace gantry::abi
