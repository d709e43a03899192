#include "tests/launcher/recorded/driver/hardware.hpp"
#include "tests/launcher/recorded/fixture.hpp"
#include "tests/package/plugin_host.hpp"

namespace gantry::test {

TEST_CASE_FIXTURE(Recorded, "a plugin is opened and used and closed 1000 times with no growth") {
    for (const char* plugin : {PLUGIN_STATIC, PLUGIN_SHARED}) {
        const long growth = growth_over_1000_loads(plugin, 0, [] {
            std::erase_if(hardware().objects, [](const auto& object) { return !object->is_live; });
            recording().calls.clear();
            recording().launches.clear();
            recording().loaded.clear();
        });
        // The least allocation in each round would come to 28 KiB.
        CHECK(growth < 16 * 1024);
    }
    CHECK(dlopen(PLUGIN_SHARED, RTLD_NOW | RTLD_NOLOAD) == nullptr);
}

}  // namespace gantry::test
