#pragma once

#include "tests/support/checks.hpp"
#include "tests/support/jit.hpp"

#include <dlfcn.h>
#include <malloc.h>

#include <thread>

namespace gantry::test {

/// Gives the heap's growth after the first hundred.
inline long growth_over_1000(const std::function<void(int)>& round) {
    const auto heap_now = [] {
        return static_cast<long>(mallinfo2().uordblks + mallinfo2().hblkhd);
    };
    const auto files_now = [] { return files_ending("/proc/self/fdinfo", "").size(); };
    long heap = 0;
    std::size_t files = 0;
    for (int number = 0; number < 1000; ++number) {
        if (number == 100) {
            files = files_now();
            heap = heap_now();
        }
        round(number);
    }
    CHECK(files_now() == files);
    return heap_now() - heap;
}

/// The least allocation in each of those rounds would come to 28 KiB.
inline constexpr long no_growth = 4L * 1024;

/// Opens it, and closes it again. Gives what its kernel wrote, or -1.
inline int use_plugin(const char* plugin, int value) {
    void* handle = dlopen(plugin, RTLD_NOW | RTLD_LOCAL);
    auto* use = reinterpret_cast<int (*)(int)>(dlsym(handle, "use_gantry"));
    const int written = use == nullptr ? -1 : use(value);
    return handle != nullptr && dlclose(handle) == 0 ? written : -1;
}

/// The thread ends after the plugin is closed, and so runs what that left with it.
inline int use_plugin_on_new_thread(const char* plugin, int value) {
    int written = -1;
    std::thread{[&] { written = use_plugin(plugin, value); }}.join();
    return written;
}

}  // namespace gantry::test
