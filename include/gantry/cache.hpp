#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/standard.hpp>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace gantry {

/// Set these by name: later releases add fields at the end.
struct CacheOptions {
    /// Empty means GANTRY_CACHE_DIR, or else `gantry` in the user's XDG cache folder.
    std::filesystem::path folder{};

    /// By default GANTRY_CACHE_SIZE, or else 1 GiB. With 0 the folder is not used.
    std::optional<std::size_t> disk_bytes{};

    std::size_t memory_bytes{std::size_t{64} << 20U};

    /// Told once of each problem with the folder, on any thread. By default that goes to the log.
    std::function<void(const std::string& message)> on_warning{};
};

/// For every later compile and link in this process. It empties the cache in memory.
GANTRY_API void configure_cache(CacheOptions options);

struct CacheUsage {
    std::filesystem::path folder{};
    std::size_t entries{0};
    std::size_t bytes{0};
    std::size_t limit{0};
};

[[nodiscard]] GANTRY_API CacheUsage cache_usage();

/// Removes entries, the least recently used first, until at most `bytes` are left; by default the
/// limit. With 0 it clears the cache. Files that are not Gantry's are never touched.
GANTRY_API CacheUsage prune_cache(std::optional<std::size_t> bytes = {});

}  // namespace gantry
