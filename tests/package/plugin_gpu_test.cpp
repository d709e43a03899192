#include "tests/package/plugin_host.hpp"
#include "tests/support/gpu.hpp"

namespace gantry::test {

TEST_CASE("a plugin launches on a GPU each of the 1000 times that it is opened") {
    const Device gpu = require_gpu();
    for (const char* plugin : {PLUGIN_STATIC, PLUGIN_SHARED}) {
        const long growth = growth_over_1000_loads(plugin, 1, [] {});
        MESSAGE("the heap grew by ", growth);
        // The driver shares the heap, so the bound is wider than with the recording one.
        CHECK(growth < 1024 * 1024);
    }
}

}  // namespace gantry::test
