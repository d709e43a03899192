#pragma once

#include "ptx/host/digest.hpp"

#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace gantry::detail {

/// The entries that this process used last, in their stored form. Any thread may use it.
class MemoryCache {
public:
    using Bytes = std::shared_ptr<const std::string>;

    /// Null if there is none.
    Bytes find(const Digest& key);

    /// Then drops the least recently used, until the rest take at most `limit` bytes.
    void put(const Digest& key, std::string bytes, std::size_t limit);

    void clear();

private:
    using Entries = std::list<std::pair<Digest, Bytes>>;

    void erase(Entries::iterator entry);

    std::mutex mutex_;
    Entries latest_first_;
    std::map<Digest, Entries::iterator> index_;
    std::size_t bytes_{0};
};

MemoryCache& memory_cache();

}  // namespace gantry::detail
