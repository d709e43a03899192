#include "tests/support/checks.hpp"
#include "tests/support/driver.hpp"
#include "tests/support/files.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/jit.hpp"

#include <fmt/core.h>

#include <atomic>
#include <set>
#include <thread>

namespace gantry::test {
namespace {

/// Replaces f.cu, as editors do.
void save_watched(const TempFolder& folder, const std::string& code) {
    std::filesystem::rename(folder.write("swap", code), folder.path() / "f.cu");
}

int launch_and_read(const Device& gpu, const WatchedKernel& kernel) {
    auto out = gpu.allocate<int>(1);
    kernel.launch({1, 1}, out);
    return gpu.download(out).front();
}

TEST_CASE("each version of a watched module starts with the values that were set") {
    const Device gpu = require_gpu();
    const TempFolder folder;
    const auto save = [&](const char* type, const char* formula) {
        save_watched(folder, fmt::format(R"(
            __constant__ {} table[2];
            __constant__ int k;
            __global__ void f(int* out) {{ *out = {}; }})",
                                         type, formula));
    };
    save("int", "table[1] + k");
    Reloads reloads;
    const WatchedModule module{gpu, folder.path() / "f.cu", reloads.options()};
    const WatchedKernel kernel = module.kernel("f");
    module.set("table", std::vector{1, 20});
    module.set("k", 9);
    module.set("k", 3L);
    CHECK(launch_and_read(gpu, kernel) == 23);
    save("int", "table[1] * k");
    CHECK(reloads.next() == "swapped");
    CHECK(launch_and_read(gpu, kernel) == 60);
    save("float", "0");
    check_says(reloads.next(), {"float table[2]", "does not hold an int"});
    CHECK(launch_and_read(gpu, kernel) == 60);
}

TEST_CASE("without keep_variables a new version gets what the host wrote and no more") {
    const Device gpu = require_gpu();
    const TempFolder folder;
    const auto save = [&](const char* values) {
        save_watched(folder, fmt::format(R"(
            __device__ int table[] = {{{}}};
            __global__ void f(int* out) {{ *out = table[0]++ + table[1] + table[2]; }})",
                                         values));
    };
    save("1, 2, 3");
    Reloads reloads;
    WatchOptions options = reloads.options();
    options.keep_variables = false;
    const WatchedModule module{gpu, folder.path() / "f.cu", options};
    const WatchedKernel kernel = module.kernel("f");
    const WatchedSymbol<int> table = module.symbol<int>("table");
    table.view(1, 1).write(20);
    CHECK(launch_and_read(gpu, kernel) == 1 + 20 + 3);
    CHECK(table.read() == std::vector{2, 20, 3});

    const Symbol<const int> first = table.current();
    save("400, 500, 600");
    CHECK(reloads.next() == "swapped");
    CHECK(table.read() == std::vector{400, 20, 600});
    table.view(2, 1).write(7);
    CHECK(launch_and_read(gpu, kernel) == 400 + 20 + 7);
    CHECK(first.read() == std::vector{2, 20, 7});

    save("1, 2, 3, 4");
    check_says(reloads.next(), {"had 12 bytes, and now has 16"});
    CHECK(launch_and_read(gpu, kernel) == 401 + 20 + 7);
}

TEST_CASE("a watched kernel and its variables are followed when their mangled names change") {
    const Device gpu = require_gpu();
    const TempFolder folder;
    int version = 0;
    const auto save = [&](const char* scope) {
        save_watched(folder, fmt::format(R"(
            {} {{
            __constant__ int scale;
            __device__ int offset;
            __global__ void f(int* out) {{ *out = scale * {} + offset; }}
            }})",
                                         scope, ++version));
    };
    save("namespace first");
    Reloads reloads;
    const WatchedModule module{gpu, folder.path() / "f.cu", reloads.options()};
    const WatchedKernel kernel = module.kernel("f");
    const WatchedSymbol<int> offset = module.symbol<int>("offset");
    module.set("scale", 100);
    offset.write(7);
    CHECK(launch_and_read(gpu, kernel) == 107);

    std::set symbols{kernel.current().signature().symbol()};
    for (const char* scope : {"namespace second", "namespace", "extern \"C\""}) {
        CAPTURE(scope);
        save(scope);
        CHECK(reloads.next() == "swapped");
        CHECK(symbols.insert(kernel.current().signature().symbol()).second);
        CHECK(launch_and_read(gpu, kernel) == (100 * version) + 7);
        CHECK(offset.read() == std::vector{7});
    }
}

/// A watched source with a kernel `set_up`, and a kernel `f` that gives a number.
class Stateful {
public:
    Stateful(std::string_view variables, std::string_view set_up, std::string_view value)
        : module{gpu, write(variables, set_up, value), reloads_.options()} {
        module.kernel("set_up").launch({1, 1});
    }

    std::string reload(std::string_view variables, std::string_view value) {
        write(variables, "", value);
        return reloads_.next();
    }

    [[nodiscard]] int value() const { return launch_and_read(gpu, module.kernel("f")); }

private:
    std::filesystem::path write(std::string_view variables, std::string_view set_up,
                                std::string_view value) {
        save_watched(folder_, fmt::format("{}\n__global__ void set_up() {{ {}; }}\n"
                                          "__global__ void f(int* out) {{ *out = {}; }} // {}",
                                          variables, set_up, value, ++saves_));
        return folder_.path() / "f.cu";
    }

    TempFolder folder_;
    Reloads reloads_;
    int saves_{0};

public:
    Device gpu{require_gpu()};
    WatchedModule module;
};

TEST_CASE("what kernels wrote to a variable is kept by each new version") {
    Stateful state{"__device__ int table[3], untouched = 1;", "table[1] = 20", "table[1]"};
    CHECK(state.reload("__device__ int table[3], untouched = 2;", "table[1] + untouched") ==
          "swapped");
    CHECK(state.value() == 22);
    CHECK(state.reload("namespace { __device__ int table[3]; }", "table[1]++") == "swapped");
    CHECK(state.value() == 20);
    CHECK(state.reload("__constant__ int table[3];", "table[1]") == "swapped");
    CHECK(state.value() == 21);
    CHECK(state.reload("__device__ int table[3];", "table[1]") == "swapped");
    CHECK(state.value() == 21);
    CHECK(state.reload("__device__ int renamed[3];", "renamed[1]") == "swapped");
    CHECK(state.value() == 0);
}

TEST_CASE("a function's static variable is kept when the function's type changes") {
    Stateful state{"__device__ int next(int) { static int n; return ++n; }", "next(0)", "next(0)"};
    CHECK(state.reload("__device__ int next(long) { static int n; return ++n; }", "next(0)") ==
          "swapped");
    CHECK(state.value() == 2);
    check_says(state.reload("__device__ int next(long) { static float n; return ++n; }", "next(0)"),
               {"next(long)::n", "now has another type"});

    constexpr const char* table =
        "__device__ int next(int i) { static int n[2]; return ++n[i & 1]; }";
    check_says(Stateful{table, "next(threadIdx.x)", "next(*out)"}.reload(table, "next(*out)"),
               {"only outside a function"});
}

TEST_CASE("the last write to a variable is kept whether a kernel or the host made it") {
    Stateful state{"__device__ int left;", "", "left--"};
    state.module.set("left", 1);
    CHECK(state.value() == 1);
    CHECK(state.reload("__device__ int left;", "left--") == "swapped");
    CHECK(state.value() == 0);

    // Only the host's value is left, and that can be converted.
    state.module.set("left", 7);
    CHECK(state.reload("__device__ double left;", "2 * left") == "swapped");
    CHECK(state.value() == 14);
    state.module.symbol<double>("left").write(4);
    CHECK(state.reload("__device__ double left = 9;", "2 * left") == "swapped");
    CHECK(state.value() == 8);
}

TEST_CASE("a version is not taken if what kernels wrote would mean something else in it") {
    Stateful state{"struct S { int a, b; }; __device__ S s; __device__ int n;", "s.a = 3; n = 4",
                   "s.a + n"};
    const auto check_kept = [&](const char* variables, Phrases phrases) {
        check_says(state.reload(variables, "0"), phrases);
        CHECK(state.value() == 7);
    };
    check_kept("__device__ float n;", {"variable n", "was an int, and is now a float"});
    check_kept("__device__ int n[2];", {"had 4 bytes, and now has 8", "keep_variables"});
    check_kept("__device__ int n = 1;", {"another initial value"});
    check_kept("struct S { int b, a; }; __device__ S s;", {"variable s", "has a at byte 0"});
}

TEST_CASE("a version is not taken if kernels have stored an address in the old one") {
    const auto outcome = [](const char* variables, const char* set_up, const char* value) {
        return Stateful{variables, set_up, value}.reload(variables, value);
    };
    check_says(outcome("__device__ int pool[8], *top;", "top = pool + 2", "*top"),
               {"variable top", "points to the old version's pool"});
    check_says(
        outcome("__device__ int one() { return 1; } __device__ int (*op)();", "op = one", "op()"),
        {"variable op", "a function"});
    check_says(outcome("struct A { __device__ virtual int f() { return 1; } }; __device__ A* a;",
                       "a = new A", "a->f()"),
               {"variable a", "a function"});
    check_says(outcome("__device__ const char* text;", "text = \"abc\"", "text[1]"),
               {"variable text", "a string"});

    Stateful heap{"__device__ int* p;", "p = new int{5}", "*p"};
    CHECK(heap.reload("__device__ int* p;", "*p + 1") == "swapped");
    CHECK(heap.value() == 6);
}

TEST_CASE("variables of every kind are kept from PTX and from a whole program") {
    const Device gpu = require_gpu();
    const TempFolder folder;
    for (const auto& [arch, host_code] :
         {std::pair{"compute_75", ""}, std::pair{"", ""}, std::pair{"", "int main() {}"}}) {
        CAPTURE(arch);
        CAPTURE(host_code);
        const auto save = [&, host = host_code](int step) {
            save_watched(folder, fmt::format(R"(
                #include <cooperative_groups.h>
                constexpr int step = {};
                const float unused[] = {{1, 2}};
                static __device__ int never_read, n = 5;
                __device__ struct {{}} nothing;
                template <class T> __device__ T total;
                __global__ void f(int* out) {{
                    __shared__ int shared[4];
                    shared[threadIdx.x] = never_read = 1;
                    cooperative_groups::this_thread_block().sync();
                    *out = (n += step) + 100 * (total<int> += shared[0]);
                }}
                {})",
                                             step, host));
        };
        save(1);
        Reloads reloads;
        const WatchedModule module{gpu, folder.path() / "f.cu", reloads.options({.arch = arch})};
        CHECK(launch_and_read(gpu, module.kernel("f")) == 106);
        save(10);
        CHECK(reloads.next() == "swapped");
        CHECK(launch_and_read(gpu, module.kernel("f")) == 216);
    }
}

TEST_CASE("a graph of an earlier version sees what the host writes after a reload") {
    Stateful state{"__constant__ int gain, offset[2];", "", "10 * gain + offset[1]"};
    const auto out = state.gpu.allocate<int>(1);
    const Graph graph{state.gpu, [&](const Stream& recorded) {
                          state.module.kernel("f").launch(LaunchConfig{1, 1}.on(recorded), out);
                      }};
    CHECK(state.reload("__constant__ float gain; __constant__ int offset[2], added;", "0") ==
          "swapped");
    state.module.set("gain", 4);
    state.module.symbol<int>("offset").view(1, 1).write(2);
    state.module.set("added", 1);
    graph.launch(state.gpu.default_stream());
    CHECK(state.gpu.download(out) == std::vector{42});
}

TEST_CASE("a version is not taken while a graph would go on counting in the old one") {
    Stateful state{"__device__ int n;", "", "++n"};
    const auto out = state.gpu.allocate<int>(1);
    const Kernel plain = state.module.kernel("f").current();
    {
        const Graph graph{state.gpu, [&](const Stream& recorded) {
                              state.module.kernel("f").launch(LaunchConfig{1, 1}.on(recorded), out);
                          }};
        graph.launch(state.gpu.default_stream());
        check_says(state.reload("__device__ int n;", "n += 10"),
                   {"variable n", "a graph still runs"});
        graph.launch(state.gpu.default_stream());
        CHECK(state.module.symbol<int>("n").read() == std::vector{2});
    }
    CHECK(state.reload("__device__ int n;", "n += 10") == "swapped");
    CHECK(state.value() == 12);
}

TEST_CASE("no launch is lost from a counter that threads add to while it is reloaded") {
    constexpr const char* variables = "__device__ int count;";
    Stateful state{variables, "", "atomicAdd(&count, 1)"};
    const WatchedKernel kernel = state.module.kernel("f");
    const auto out = state.gpu.allocate<int>(1);
    std::atomic<int> launched{0};
    const auto launch = [&](const std::stop_token& stop) {
        const Stream stream{state.gpu, {.non_blocking = true}};
        for (; !stop.stop_requested(); ++launched) {
            kernel.launch(LaunchConfig{1, 1}.on(stream), out);
        }
    };
    {
        const std::array threads{std::jthread{launch}, std::jthread{launch}, std::jthread{launch}};
        for (int version = 0; version < 10; ++version) {
            CHECK(state.reload(variables, "atomicAdd(&count, 1)") == "swapped");
        }
    }
    CHECK(launched > 10);
    CHECK(state.module.symbol<const int>("count").read() == std::vector{launched.load()});
}

TEST_CASE("keeping variables leaves the capture of a blocking stream whole") {
    Stateful state{"__device__ int n;", "n = 3", "n"};
    CHECK(state.value() == 3);
    const Stream stream{state.gpu, {.non_blocking = false}};
    entry<PFN_cuStreamBeginCapture_v10010>("cuStreamBeginCapture")(stream.native(),
                                                                   CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK(state.reload("__device__ int n;", "n + 1") == "swapped");
    CUgraph graph{};
    entry<PFN_cuStreamEndCapture_v10000>("cuStreamEndCapture")(stream.native(), &graph);
    entry<PFN_cuGraphDestroy_v10000>("cuGraphDestroy")(graph);
    CHECK(state.value() == 4);
}

}  // namespace
}  // namespace gantry::test
