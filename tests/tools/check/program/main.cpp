// foreign-program CODE STEP[,STEP...] [WAY...]. CODE is tests/cases/check/kernels.cu, compiled.
#include "tests/tools/check/program/gpu.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <csignal>
#include <iostream>
#include <map>
#include <sstream>
#include <thread>

namespace foreign {
namespace {

using Steps = std::map<std::string, void (*)(Gpu&)>;

constexpr const char* vadd = "_Z4vaddPKffS0_Pfi";
constexpr Shape for_1000{4, 256};

struct Box {
    CUdeviceptr data;
    CUdeviceptr spare;
    int n;
};

Arguments vadd_of(const Gpu& gpu, std::size_t in_b, int n) {
    return Arguments{gpu.allocate(4000), 2.0F, gpu.allocate(4 * in_b), gpu.allocate(4000), n};
}

Arguments sized(Arguments arguments, std::size_t bytes) {
    arguments.block.resize(bytes);
    return arguments;
}

/// So large that it is unmapped.
CUdeviceptr freed(const Gpu& gpu) {
    const CUdeviceptr address = gpu.allocate(64U << 20U);
    gpu.call<decltype(cuMemFree)>("cuMemFree", address);
    return address + 4096;
}

CUdeviceptr of_host() {
    static std::array<float, 1000> values{};
    return std::bit_cast<CUdeviceptr>(values.data());
}

CUdeviceptr in_order(const Gpu& gpu, std::size_t bytes) {
    CUdeviceptr address = 0;
    gpu.call<decltype(cuMemAllocAsync)>("cuMemAllocAsync", &address, bytes, nullptr);
    return address;
}

void fill(Gpu& gpu, CUdeviceptr address, int n = 32) {
    gpu.launch("fill", for_1000, Arguments{address, n});
}

void fill_in_graph(Gpu& gpu, int n) {
    CUgraph graph = gpu.new_graph();
    CUDA_MEM_ALLOC_NODE_PARAMS params{};
    params.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    params.poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    params.bytesize = 400;
    CUgraphNode node{};
    gpu.call<decltype(cuGraphAddMemAllocNode)>("cuGraphAddMemAllocNode", &node, graph, nullptr, 0UL,
                                               &params);
    gpu.set_node(graph, "fill", for_1000, Arguments{params.dptr, n}, nullptr, node);
    gpu.launch(gpu.instantiate(graph));
}

/// A graph that fills `n` of 100 floats.
struct Filling {
    Filling(Gpu& gpu, int n)
        : data{gpu.allocate(400)},
          graph{gpu.new_graph()},
          node{gpu.set_node(graph, "fill", for_1000, Arguments{data, n})},
          replay{gpu.instantiate(graph)} {}

    CUdeviceptr data;
    CUgraph graph;
    CUgraphNode node;
    CUgraphExec replay;
};

void update_whole(Gpu& gpu, int from, int to) {
    const Filling old{gpu, from};
    CUgraphExecUpdateResultInfo result{};
    gpu.call<decltype(cuGraphExecUpdate)>("cuGraphExecUpdate", old.replay, Filling{gpu, to}.graph,
                                          &result);
    gpu.launch(old.replay);
}

void update_node(Gpu& gpu, int from, int to) {
    const Filling old{gpu, from};
    gpu.set_node(old.graph, "fill", for_1000, Arguments{old.data, to}, old.replay, old.node);
    gpu.launch(old.replay);
}

Steps right_steps() {
    return {
        {"right", [](Gpu& gpu) { gpu.launch(vadd, for_1000, vadd_of(gpu, 1000, 1000)); }},
        {"unused-freed", [](Gpu& gpu) { gpu.launch("maybe", {}, Arguments{freed(gpu), 0}); }},
        {"unused-member",
         [](Gpu& gpu) {
             gpu.launch("boxed", {}, Arguments{Box{gpu.allocate(128), of_host(), 32}});
         }},
        {"nothing-to-do", [](Gpu& gpu) { fill(gpu, 0, 0); }},
        {"no-blocks", [](Gpu& gpu) { gpu.launch("fill", {0}, Arguments{0ULL, 1}); }},
        {"variable", [](Gpu& gpu) { fill(gpu, gpu.variable("table"), 1000); }},
        {"opaque",
         [](Gpu& gpu) {
             const std::array<CUdeviceptr, 256> buffer{gpu.allocate(4)};
             gpu.launch("opaque", {}, sized(Arguments{buffer}, 1720));
         }},
        {"typed-opaque",
         [](Gpu& gpu) {
             const std::array<CUdeviceptr, 256> buffer{gpu.allocate(4)};
             gpu.launch("_Z5typed6Opaque", {}, sized(Arguments{buffer}, 1720));
         }},
        {"reused-in-order",
         [](Gpu& gpu) {
             gpu.call<decltype(cuMemFreeAsync)>("cuMemFreeAsync", in_order(gpu, 40), nullptr);
             fill(gpu, in_order(gpu, 400), 100);
         }},
        {"graph-memory", [](Gpu& gpu) { fill_in_graph(gpu, 100); }},
        {"mended-node", [](Gpu& gpu) { update_node(gpu, 101, 100); }},
        {"mended-graph", [](Gpu& gpu) { update_whole(gpu, 101, 100); }},
        {"disabled-node",
         [](Gpu& gpu) {
             const Filling wrong{gpu, 101};
             gpu.call<decltype(cuGraphNodeSetEnabled)>("cuGraphNodeSetEnabled", wrong.replay,
                                                       wrong.node, 0U);
             gpu.launch(wrong.replay);
         }},
        {"unread-missing",
         [](Gpu& gpu) {
             gpu.launch("with_spare", {}, sized(Arguments{gpu.allocate(4), 0ULL}, 8));
         }},
        {"used-if-data",
         [](Gpu& gpu) { gpu.launch("if_data", {}, Arguments{gpu.allocate(4), freed(gpu)}); }},
        {"from-one",
         [](Gpu& gpu) { gpu.launch("from_one", {}, Arguments{gpu.allocate(128) - 4, 32}); }},
        {"gather-from-one",
         [](Gpu& gpu) {
             const CUdeviceptr from = in_order(gpu, 128) - 4;
             gpu.launch("gather", {}, Arguments{from, gpu.allocate(128), gpu.allocate(128)});
         }},
    };
}

Steps wrong_steps() {
    return {
        {"unpadded",
         [](Gpu& gpu) {
             Arguments arguments = vadd_of(gpu, 1000, 1000);
             arguments.block.erase(arguments.block.begin() + 12, arguments.block.begin() + 16);
             gpu.launch(vadd, for_1000, arguments);
         }},
        {"tail-padded",
         [](Gpu& gpu) { gpu.launch(vadd, for_1000, sized(vadd_of(gpu, 1000, 1000), 40)); }},
        {"one-missing",
         [](Gpu& gpu) { gpu.launch("maybe", {}, sized(Arguments{gpu.allocate(128), 1}, 8)); }},
        {"cut-struct",
         [](Gpu& gpu) {
             gpu.launch("boxed", {}, sized(Arguments{Box{gpu.allocate(128), 0, 32}}, 16));
         }},
        {"overrun", [](Gpu& gpu) { gpu.launch(vadd, for_1000, vadd_of(gpu, 999, 1000)); }},
        {"overrun-after-reuse",
         [](Gpu& gpu) {
             const CUdeviceptr larger = gpu.allocate(404);
             fill(gpu, larger, 101);
             gpu.call<decltype(cuMemFree)>("cuMemFree", larger);
             fill(gpu, gpu.allocate(400), 101);
         }},
        {"null", [](Gpu& gpu) { fill(gpu, 0); }},
        {"host", [](Gpu& gpu) { fill(gpu, of_host()); }},
        {"freed", [](Gpu& gpu) { fill(gpu, freed(gpu)); }},
        {"misaligned", [](Gpu& gpu) { fill(gpu, gpu.allocate(256) + 2); }},
        {"freed-member",
         [](Gpu& gpu) { gpu.launch("boxed", {}, Arguments{Box{freed(gpu), 0, 32}}); }},
        {"other-device",
         [](Gpu& gpu) {
             gpu.use_device(1);
             const CUdeviceptr address = gpu.allocate(128);
             gpu.use_device(0);
             fill(gpu, address);
         }},
        {"short-shared",
         [](Gpu& gpu) { gpu.launch("staged", {1, 32, 32}, Arguments{gpu.allocate(128)}); }},
        {"much-shared",
         [](Gpu& gpu) { gpu.launch("staged", {1, 32, 65'536}, Arguments{gpu.allocate(128)}); }},
        {"many-threads", [](Gpu& gpu) { gpu.launch("fill", {1, 2048}, Arguments{0ULL, 0}); }},
        {"overrun-in-order", [](Gpu& gpu) { fill(gpu, in_order(gpu, 400), 101); }},
        {"freed-in-order",
         [](Gpu& gpu) {
             const CUdeviceptr address = in_order(gpu, 400);
             gpu.call<decltype(cuMemFreeAsync)>("cuMemFreeAsync", address, nullptr);
             fill(gpu, address);
         }},
        {"overrun-graph-memory", [](Gpu& gpu) { fill_in_graph(gpu, 101); }},
        {"spoilt-node", [](Gpu& gpu) { update_node(gpu, 100, 101); }},
        {"spoilt-graph", [](Gpu& gpu) { update_whole(gpu, 100, 101); }},
        {"freed-between-replays",
         [](Gpu& gpu) {
             const CUdeviceptr data = gpu.allocate(64U << 20U);
             CUgraph graph = gpu.new_graph();
             gpu.set_node(graph, "fill", for_1000, Arguments{data + 4096, 100});
             CUgraphExec replay = gpu.instantiate(graph);
             gpu.launch(replay);
             gpu.call<decltype(cuMemFree)>("cuMemFree", data);
             gpu.launch(replay);
         }},
    };
}

Steps other_steps() {
    return {
        {"say", [](Gpu& /*gpu*/) { std::cout << "said\n"; }},
        {"crash", [](Gpu& /*gpu*/) { kill(getpid(), SIGKILL); }},
        {"wait",
         [](Gpu& /*gpu*/) {
             std::cout << "waiting\n" << std::flush;
             pause();
         }},
        {"close-all", [](Gpu& /*gpu*/) { closefrom(STDERR_FILENO + 1); }},
        {"heap", [](Gpu& gpu) { gpu.reload("heap.ptx"); }},
        {"threads",
         [](Gpu& gpu) {
             Arguments arguments{gpu.allocate(400), 101};
             CUfunction function = gpu.function("fill", arguments);
             std::array<void*, 2> addresses{arguments.block.data(), &arguments.block[8]};
             std::array<std::jthread, 4> threads;
             for (std::jthread& thread : threads) {
                 thread = std::jthread{[&] {
                     gpu.use_device(0);
                     for (int i = 0; i < 50; ++i) {
                         gpu.call<decltype(cuLaunchKernel)>("cuLaunchKernel", function, 1U, 1U, 1U,
                                                            128U, 1U, 1U, 0U, nullptr,
                                                            addresses.data(), nullptr);
                     }
                 }};
             }
         }},
        // What reached the recording driver.
        {"recorded",
         [](Gpu& /*gpu*/) {
             void* driver = dlopen(secure_getenv("GANTRY_LIBCUDA"), RTLD_NOW);
             std::cout << reinterpret_cast<const char* (*)()>(dlsym(driver, "recorded_launches"))();
         }},
    };
}

}  // namespace
}  // namespace foreign

#ifdef __SANITIZE_ADDRESS__
/// The recording driver's memory is the host's, and must be unmapped once it is freed.
extern "C" const char* __asan_default_options() {
    return "quarantine_size_mb=1";
}
#endif

int main(int argc, char** argv) try {
    // NOLINTNEXTLINE(misc-const-correctness): the steps change it
    foreign::Gpu gpu{argv[1], {argv + 3, argv + argc}};
    foreign::Steps steps = foreign::right_steps();
    steps.merge(foreign::wrong_steps());
    steps.merge(foreign::other_steps());
    std::istringstream chosen{argv[2]};
    for (std::string step; std::getline(chosen, step, ',');) {
        steps.at(step)(gpu);
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 9;
}
