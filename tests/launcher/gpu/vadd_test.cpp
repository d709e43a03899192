#include "launcher/kernels/bundled.hpp"
#include "tests/support/gpu.hpp"

#include <array>
#include <cmath>

namespace gantry::test {
namespace {

std::vector<float> on_cpu(const std::vector<float>& A, float a, std::vector<float> B) {
    for (std::size_t i = 0; i < B.size(); ++i) {
        B[i] = std::fma(a, A[i], B[i]);
    }
    return B;
}

TEST_SUITE("bundled") {
    TEST_CASE("vadd equals the CPU at any size and start") {
        const Device gpu = require_gpu();
        using Starts = std::array<std::size_t, 3>;
        for (const std::size_t n : {0U, 1U, 2U, 3U, 4U, 5U, 1023U, 4096U, 4099U, 100'003U}) {
            const auto a = random_values<float>(n, 1);
            const auto b = random_values<float>(n, 2);
            for (const Starts starts : {Starts{0, 0, 0}, Starts{4, 8, 12}, Starts{1, 1, 1},
                                        Starts{1, 0, 0}, Starts{0, 2, 0}, Starts{0, 0, 3}}) {
                INFO("n = ", n, ", starts ", starts[0], starts[1], starts[2]);
                Placed A{gpu, a, starts[0]};
                Placed B{gpu, b, starts[1]};
                Placed C{gpu, std::vector(n + 4, 9.0F), starts[2]};
                kernels::vadd(gpu.default_stream(), A.view(), 1.3F, B.view(), C.view().view(0, n));
                auto expected = on_cpu(a, 1.3F, b);
                expected.resize(n + 4, 9.0F);
                CHECK(C.download(gpu) == expected);

                kernels::vadd(gpu.default_stream(), A.view(), -2, B.view(), B.view());
                CHECK(B.download(gpu) == on_cpu(a, -2, b));
            }
        }
    }

    TEST_CASE("the vadd kernel is right for any grid") {
        const Device gpu = require_gpu();
        const Kernel vadd = gpu.load(source_of(detail::vadd_file)).kernel("vadd");
        constexpr int n = 1003;
        const auto a = random_values<float>(n, 3);
        for (const LaunchConfig& config : {LaunchConfig{1, 1}, LaunchConfig{3, 7}, cover(n)}) {
            for (const std::size_t start : {0U, 1U}) {
                Placed A{gpu, a, start};
                vadd.launch(config, A.view(), 2.0F, A.view(), A.view(), n);
                vadd.launch(config, A.view(), 2.0F, A.view(), A.view(), -1);
                CHECK(A.download(gpu) == on_cpu(a, 2, a));
            }
        }
    }
}

}  // namespace
}  // namespace gantry::test
