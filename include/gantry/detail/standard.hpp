#pragma once

// `std::function` and `std::chrono::milliseconds`, for a fraction of what <functional> and <chrono>
// cost to compile. <filesystem> has durations, for its file times.
#include <filesystem>

#if defined(__GLIBCXX__) && __has_include(<bits/std_function.h>)
#include <bits/std_function.h>
#else
#include <chrono>
#include <functional>
#endif
