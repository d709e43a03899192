#include <gantry/cache.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against cache.hpp works") {
    const gantry::test::TempFolder folder;
    gantry::configure_cache(gantry::CacheOptions{.folder = folder.path(),
                                                 .disk_bytes = 1'000'000,
                                                 .memory_bytes = 0,
                                                 .on_warning = [](const std::string&) {}});
    static_cast<void>(gantry::compile(some_source()));
    const gantry::CacheUsage usage = gantry::cache_usage();
    CHECK(usage.folder == folder.path());
    CHECK(usage.limit == 1'000'000);
    CHECK(usage.bytes > 0);
    CHECK(gantry::prune_cache(0).entries == 0);
    gantry::configure_cache({});
}
