#pragma once

#include <forward_list>
#include <functional>
#include <utility>
#include <vector>

namespace gantry::detail {

/// Items with equal keys keep their order. It is for long lists of names: on numbered ones
/// `std::sort` falls back to a heap, and clang warns about libstdc++ 12's `std::stable_sort`.
template <class Item, class Key>
void merge_sort(std::vector<Item>& items, const Key& key) {
    std::forward_list<Item*> order;
    for (auto item = items.rbegin(); item != items.rend(); ++item) {
        order.push_front(&*item);
    }
    order.sort([&](const Item* left, const Item* right) {
        return std::invoke(key, *left) < std::invoke(key, *right);
    });
    std::vector<Item> sorted;
    sorted.reserve(items.size());
    for (Item* item : order) {
        sorted.push_back(std::move(*item));
    }
    items = std::move(sorted);
}

}  // namespace gantry::detail
