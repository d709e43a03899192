// A kernel that CMake compiled into this program. It needs the driver alone, and has every check.
#include "built_in/particle.hpp"
#include "embedded/particles.h"

#include <gantry/gantry.hpp>

#include <iostream>
#include <vector>

int main() try {
    const gantry::Device gpu;
    const gantry::Module module = gpu.load(embedded::particles());
    const gantry::Kernel advance = module.kernel("advance");
    module.set("gravity", -8);

    const int count = 1000;
    const auto particles = gpu.upload(std::vector(count, Particle{100, 0}));
    advance.launch(gantry::cover(count), particles, count, 0.5);
    std::cout << "at " << gpu.download(particles).back().position << '\n';  // 98

    try {
        advance.launch(gantry::cover(count), particles, 0.5, count);
    } catch (const gantry::Error& refusal) {
        std::cout << refusal.what() << '\n';
    }
} catch (const gantry::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
