#pragma once

#include "tests/support/toolkit.hpp"
#include "tests/tools/cli.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

namespace gantry::test {

using Words = std::vector<std::string>;

inline constexpr std::string_view vadd_code = R"(
extern "C" __global__ void vadd(const float* A, float a, const float* B, float* C, int N) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < N) C[i] = a * A[i] + B[i];
})";

/// It has 32 registers for 60 numbers.
inline constexpr std::string_view crowded_code = R"(
__global__ void __launch_bounds__(1024, 2) crowded(float* p, int n) {
    float a[60];
    _Pragma("unroll") for (int i = 0; i < 60; ++i) a[i] = p[i * n + threadIdx.x];
    for (int j = 0; j < n; ++j) {
        _Pragma("unroll") for (int i = 0; i < 60; ++i) a[i] = a[i] * a[(i + 7) % 60] + j;
    }
    _Pragma("unroll") for (int i = 0; i < 60; ++i) p[i * n + threadIdx.x] = a[i];
})";

inline Words operator+(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

template <class T>
std::string raw_bytes(const std::vector<T>& values) {
    return text_of(std::as_bytes(std::span{values}));
}

/// Gives false if it has not come true within a minute.
template <class Condition>
bool comes_true(const Condition& condition) {
    for (int round = 0; round < 6000 && !condition(); ++round) {
        std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    return condition();
}

inline std::size_t count_in(std::string_view text, std::string_view phrase) {
    std::size_t found = 0;
    for (std::size_t at = 0; (at = text.find(phrase, at)) != std::string::npos; ++at) {
        ++found;
    }
    return found;
}

/// A folder to run the command in, with one driver or none.
class Desk : public TempFolder {
public:
    explicit Desk(const char* driver = no_driver) : environment_{driver, "GANTRY_LOG="} {}

    [[nodiscard]] Words command(const Words& arguments) const {
        return Words{"/usr/bin/env", "-C", path(), GANTRY_CLI} + arguments;
    }

    [[nodiscard]] Outcome gantry(const Words& arguments, const Words& more = {}) const {
        return run(command(arguments), environment_ + more);
    }

    [[nodiscard]] Background start(const Words& arguments, const Words& more = {}) const {
        return {command(arguments), environment_ + more};
    }

    /// Gives its standard output.
    // NOLINTNEXTLINE(modernize-use-nodiscard)
    std::string must(int status, const Words& arguments, const Words& more = {}) const {
        const Outcome outcome = gantry(arguments, more);
        REQUIRE_MESSAGE(outcome.status == status, (outcome.out + outcome.err));
        return outcome.out;
    }

    [[nodiscard]] nlohmann::json json(int status, const Words& arguments,
                                      const Words& more = {}) const {
        return nlohmann::json::parse(must(status, arguments + Words{"--json"}, more));
    }

    /// It has NumPy as `np`, and must succeed. Gives what it printed.
    // NOLINTNEXTLINE(modernize-use-nodiscard)
    std::string python(const std::string& script) const {
        const Outcome outcome = run({"/usr/bin/env", "-C", path(), GANTRY_NUMPY_PYTHON, "-c",
                                     "import numpy as np\n" + script});
        REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
        return outcome.out;
    }

    [[nodiscard]] std::string read(const std::string& name) const {
        return contents_of(path() / name);
    }

    [[nodiscard]] Words files() const {
        Words names;
        for (const auto& entry : std::filesystem::directory_iterator{path()}) {
            names.push_back(entry.path().filename());
        }
        std::ranges::sort(names);
        return names;
    }

private:
    Words environment_;
};

}  // namespace gantry::test
