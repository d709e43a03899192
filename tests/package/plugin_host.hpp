#pragma once

#include "tests/support/checks.hpp"
#include "tests/support/jit.hpp"

#include <dlfcn.h>
#include <malloc.h>

#include <thread>

namespace gantry::test {

/// `added` is what the kernel adds, if it runs. Gives the heap's growth after the first hundred.
inline long growth_over_1000_loads(const char* plugin, int added,
                                   const std::function<void()>& after_each) {
    const auto heap_now = [] {
        return static_cast<long>(mallinfo2().uordblks + mallinfo2().hblkhd);
    };
    const auto files_now = [] { return files_ending("/proc/self/fdinfo", "").size(); };
    long heap = 0;
    std::size_t files = 0;
    int wrong = 0;
    for (int round = 0; round < 1000; ++round) {
        if (round == 100) {
            files = files_now();
            heap = heap_now();
        }
        // The thread ends after the plugin is closed, and so runs what that left with it.
        std::thread{[&] {
            void* handle = dlopen(plugin, RTLD_NOW | RTLD_LOCAL);
            auto* use = reinterpret_cast<int (*)(int)>(dlsym(handle, "use_gantry"));
            wrong += use == nullptr || use(round) != round + added || dlclose(handle) != 0 ? 1 : 0;
        }}.join();
        after_each();
    }
    CHECK(wrong == 0);
    CHECK(files_now() == files);
    return heap_now() - heap;
}

}  // namespace gantry::test
