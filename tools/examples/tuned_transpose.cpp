// Launches the best variant that `gantry tune` found: example-tuned-transpose tiled.cu tuning.json
#include <gantry/gantry.hpp>

#include <iostream>
#include <numeric>
#include <vector>

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "give the source and the tuning results\n";
        return 2;
    }
    constexpr std::size_t n = 1000;
    const gantry::Device gpu;
    const auto source = gantry::Source::file(argv[1]);
    const auto best = gantry::TuningResults::read(argv[2]).best(gpu, source, "transpose", n * n);
    if (!best) {
        std::cerr << "this source has not been tuned for " << gpu.name() << '\n';
        return 1;
    }
    const auto transpose = gpu.load(source, best->options()).kernel(best->kernel_name());

    std::vector<float> values(n * n);
    std::iota(values.begin(), values.end(), 0.0F);
    const auto in = gpu.upload(values);
    auto out = gpu.allocate<float>(n * n);
    transpose.launch(best->cover({n, n}), in, out, n);
    std::cout << "TILE=" << best->value("TILE") << ": out[1] is " << gpu.download(out)[1] << '\n';
} catch (const gantry::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
