#pragma once

#include "ptx/compile/product.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// A cache entry as it is stored: see docs/formats.md.
namespace gantry::detail {

inline constexpr unsigned entry_version = 1;

struct Entry {
    Product product{};
    std::uint64_t written{0};  ///< in nanoseconds since 1970
};

std::string encode_entry(const Digest& key, const Entry& entry);

/// Nothing if it is damaged, of another version, or for another key.
std::optional<Entry> decode_entry(const Digest& key, std::string_view bytes);

}  // namespace gantry::detail
