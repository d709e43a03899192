// Of 21 launches only number 7 writes, as a loop and as a graph.

#include <gantry/gantry.hpp>

#include <array>
#include <iostream>

int main() try {
    const auto source = gantry::Source::text(R"(
        __global__ void answer(int number, char* text) {
            if (number == 7 && blockIdx.x == 511 && threadIdx.x < 2) {
                text[threadIdx.x] = "ok"[threadIdx.x];
            }
        })");
    const gantry::Device gpu;
    const gantry::Kernel answer = gpu.load(source).kernel("answer");
    auto text = gpu.allocate<char>(3);

    const auto queue_all = [&](const gantry::Stream& stream) {
        stream.fill(text, '\0');
        for (int number = 0; number < 21; ++number) {
            answer.launch(gantry::LaunchConfig{512, 64}.on(stream), number, text);
        }
    };
    const gantry::Stream stream{gpu};
    queue_all(stream);
    std::cout << "loop: '" << gpu.download(text).data() << "'\n";

    const gantry::Graph graph{gpu, queue_all};
    graph.update(7, -1, text);
    graph.launch(stream);
    std::cout << "graph without number 7: '" << gpu.download(text).data() << "'\n";
    graph.update(7, 7, text);
    graph.launch(stream);
    std::cout << "graph: '" << gpu.download(text).data() << "'\n";

    try {
        std::array<char, 3> on_host{};
        answer.launch({512, 64}, 7, on_host.data());
        gpu.synchronize();
        std::cout << "this system lets the GPU reach host memory\n";
    } catch (const gantry::Error& error) {
        std::cout << "refused: " << error.what() << '\n';
    }
} catch (const gantry::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
