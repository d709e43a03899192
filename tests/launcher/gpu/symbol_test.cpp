#include "tests/support/gpu.hpp"

#include <array>

namespace gantry::test {
namespace {

TEST_CASE("kernels of one module see each kind of variable as it was written") {
    const Device gpu = require_gpu();
    const Source source = Source::text(R"(
        struct Ramp { float slope; int offset; };
        __constant__ int d_salt[8] = {1, 1, 1, 1, 1, 1, 1, 1};
        __constant__ Ramp line;
        __constant__ const int* table;
        static __constant__ int hidden = 1;
        static __device__ int hidden_global = 1;
        namespace physics {
        template <class T> __constant__ T scale;
        namespace { __device__ int calls; }
        }
        __global__ void first(int* out) {
            for (int i = 0; i < 8; ++i) out[i] = d_salt[i];
            out[8] = line.slope * 10 + line.offset;
            out[9] = table[1];
            out[10] = hidden;
            out[11] = hidden_global;
            out[12] = physics::scale<short> + physics::scale<double>;
            ++physics::calls;
        }
        __global__ void second(int* out, const int* salt) { *out = d_salt[7] + salt[0] + physics::calls++; })");
    for (const char* arch : {"", "compute_80"}) {
        CAPTURE(arch);
        struct Ramp {
            float slope;
            int offset;
        };
        const Module module = gpu.load(source, {.arch = arch});
        const Stream stream{gpu, {.non_blocking = true}};
        const Symbol<int> salt = module.symbol<int>("d_salt");
        const auto table = gpu.upload(std::vector{5, 6});
        salt.view(2, 2).write(std::array{30, 40});
        salt.view(7, 1).write(stream, 80);
        module.set("line", Ramp{1.5F, 2});
        module.set("table", table);
        module.set("hidden", 7);
        module.set("hidden_global", 8);
        module.set("scale<short>", 100);
        module.set("physics::scale<double>", 20);
        module.set("calls", 1000);

        auto out = gpu.allocate<int>(14);
        module.kernel("first").launch(LaunchConfig{1, 1}.on(stream), out);
        module.kernel("second").launch(LaunchConfig{1, 1}.on(stream), out.view(13, 1),
                                       salt.view(2, 1));
        stream.synchronize();
        CHECK(gpu.download(out) == std::vector{1, 1, 30, 40, 1, 1, 1, 80, 17, 6, 7, 8, 120, 1111});
        CHECK(module.get<int>("calls") == 1002);
        CHECK(gpu.load(source, {.arch = arch}).get<int>("calls") == 0);
    }
}

}  // namespace
}  // namespace gantry::test
