// A static kernel writes a greeting.

#include <gantry/gantry.hpp>

#include <iostream>

int main() try {
    const auto source = gantry::Source::text(R"(
        static __global__ void greet(char* text, unsigned room) {
            const char greeting[] = "Hello from the GPU";
            if (threadIdx.x < room && threadIdx.x < sizeof(greeting)) {
                text[threadIdx.x] = greeting[threadIdx.x];
            }
        })");
    const gantry::Device gpu;
    auto text = gpu.allocate<char>(32);
    gpu.load(source).kernel("greet").launch({1, text.size()}, text, text.size());
    std::cout << gpu.download(text).data() << '\n';
} catch (const gantry::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
