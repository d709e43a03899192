// One constant has its own value and address on each device, and each device has its own thread.

#include <gantry/gantry.hpp>

#include <array>
#include <future>
#include <iostream>
#include <numeric>
#include <sstream>
#include <vector>

namespace {

constexpr const char* code = R"(
    __constant__ int d_salt[8];
    __constant__ int d_scale;

    __global__ void season(int* out) {
        out[threadIdx.x] = d_scale * d_salt[threadIdx.x];
    })";

std::string season(const gantry::Device& gpu, const gantry::Module& module) {
    std::array<int, 8> values{};
    std::iota(values.begin(), values.end(), 100 * (gpu.ordinal() + 1));
    const gantry::Symbol<int> salt = module.symbol<int>("d_salt");
    salt.write(values);

    auto out = gpu.allocate<int>(salt.size());
    module.kernel("season").launch({1, out.size()}, out);

    std::ostringstream line;
    line << "device " << gpu.ordinal() << " has d_salt at " << salt.data() << " and gives";
    for (const int value : gpu.download(out)) {
        line << ' ' << value;
    }
    return line.str();
}

}  // namespace

int main() try {
    const std::vector<gantry::Device> gpus = gantry::Device::all();
    const gantry::ModuleSet modules{gpus, gantry::Source::text(code)};
    modules.set("d_scale", 2);  // on every device

    std::vector<std::future<std::string>> threads;
    threads.reserve(gpus.size());
    for (const gantry::Device& gpu : gpus) {
        threads.push_back(std::async(std::launch::async, season, gpu, modules.on(gpu)));
    }
    for (auto& thread : threads) {
        std::cout << thread.get() << '\n';
    }
} catch (const gantry::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
