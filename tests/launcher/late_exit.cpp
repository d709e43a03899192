// Its handles are in an object that was made before the driver started, and so dies after the
// driver has shut down.

#include <gantry/gantry.hpp>

#include <iostream>
#include <optional>

namespace {

struct Handles {
    gantry::Device gpu;
    gantry::Stream stream{gpu};
    gantry::Event event{gpu};
    gantry::Module module{gpu.load(
        gantry::Source::text("__device__ int n; __global__ void put(int* p) { *p = n; }"))};
    gantry::Kernel put{module.kernel("put")};
    gantry::Symbol<int> n{module.symbol<int>("n")};
    gantry::Buffer<int> buffer{gpu.allocate<int>(1)};
    gantry::Buffer<int> ordered{stream.allocate<int>(1)};
    gantry::PinnedBuffer<int> pinned{gpu.allocate_pinned<int>(1)};
    gantry::Graph graph{
        gpu, [this](const gantry::Stream& on) { put.launch(gantry::cover(1).on(on), ordered); }};
};

std::optional<Handles> handles;  // NOLINT(*-avoid-non-const-global-variables)

}  // namespace

int main() try {
    const Handles& all = handles.emplace();
    all.graph.launch(all.stream);
    gantry::kernels::sum(all.stream, all.buffer, all.gpu.allocate<long>(1));
} catch (const gantry::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
