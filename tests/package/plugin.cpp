#include <gantry/gantry.h>
#include <gantry/gantry.hpp>

/// Gives what the kernel wrote, or -1 if a wrong argument was let through.
extern "C" [[gnu::visibility("default")]] int use_gantry(int value) {
    const gantry::Device gpu;
    const gantry::Module module = gpu.load(gantry::Source::text(
        "__constant__ int salt; __global__ void add(int* x, int n) { *x = salt + n; }"));
    module.set("salt", 1);
    auto x = gpu.upload(std::vector{value});
    const gantry::Kernel add = module.kernel("add");
    add.launch({1, 1}, x, value);
    try {
        add.launch({1, 1}, x, 0.5);
    } catch (const gantry::Error&) {
        return gantry_device_synchronize(nullptr) == GANTRY_OK ? -1 : gpu.download(x).front();
    }
    return -1;
}
