#include "launcher/module/kernel_slot.hpp"
#include "ptx/os/access.hpp"
#include "tests/launcher/recorded/fixture.hpp"
#include "tests/support/jit.hpp"

#include <fmt/core.h>

#include <thread>

namespace gantry::test {
namespace {

struct Watched : Recorded {
    /// As editors do.
    void save(const std::string& name, const std::string& text) const {
        std::filesystem::rename(folder.write("swap", text), folder.path() / name);
    }

    void save_kernel(const std::string& params, const std::string& body = "") {
        save("k.cu",
             fmt::format("#include \"v.h\"\nextern \"C\" __global__ void k({}) {{ {} }} // {}",
                         params, body, ++saves));
    }

    WatchedModule watch(const std::string& params) {
        save("v.h", "struct Pair { int a; float b; };");
        save_kernel(params);
        return {Device{}, folder.path() / "k.cu", reloads.options()};
    }

    TempFolder folder;
    Reloads reloads;
    int saves{0};
};

TEST_CASE_FIXTURE(Watched, "a watched kernel follows its source and its headers") {
    const WatchedKernel kernel = watch("int n").kernel("k");
    const Kernel first = kernel.current();
    save_kernel("const int renamed");
    CHECK(reloads.next() == "swapped");
    const Kernel second = kernel.current();
    CHECK(second.native() != first.native());

    save("v.h", "#include \"later.h\"");
    check_says(reloads.next(), {"later.h"});
    CHECK(kernel.current().native() == second.native());
    save("later.h", "");
    CHECK(reloads.next() == "swapped");
    CHECK(kernel.current().native() != second.native());

    kernel.launch({1, 1}, 7);
    first.launch({1, 1}, 7);
    CHECK(recording().launches.size() == 2);
}

TEST_CASE_FIXTURE(Watched, "each version of a watched kernel has its own bounds") {
    const WatchedKernel kernel = watch("int* x").kernel("k");
    auto x = Device{}.allocate<int>(4);
    kernel.launch({1, 1}, x);
    save_kernel("int* x", "x[4] = 1;");
    CHECK(reloads.next() == "swapped");
    check_error(ErrorCode::arguments_refused, {"writes x[4]", "k.cu:2"},
                [&] { kernel.launch({1, 1}, x); });
    CHECK(recording().launches.size() == 1);
}

TEST_CASE_FIXTURE(Watched, "the old kernel stays when the new source cannot take its place") {
    const WatchedKernel kernel = watch("float* x, int n, Pair pair").kernel("k");
    const Kernel first = kernel.current();
    const auto check_kept = [&](Phrases phrases) {
        check_says(reloads.next(), phrases);
        CHECK(kernel.current().native() == first.native());
    };
    save_kernel("float* x, int n, Pair pair", "typo();");
    check_kept({"k.cu(2): error", "typo"});
    save_kernel("float* x, int n");
    check_kept({"had 3 parameters, and now has 2"});
    save_kernel("float* x, float n, Pair pair");
    check_kept({"parameter 2 was an int, and is now a float"});
    save_kernel("double* x, int n, Pair pair");
    check_kept({"parameter 1 was a float*, and is now a double*"});
    save("k.cu", "__global__ void other() {}");
    check_kept({"no kernel"});
    std::filesystem::remove(folder.path() / "k.cu");
    check_kept({"no such regular file"});
    save_kernel("float* x, int n, Pair pair");
    CHECK(reloads.next() == "swapped");
}

TEST_CASE_FIXTURE(Watched, "a struct whose members have moved does not fit") {
    const WatchedKernel kernel = watch("Pair pair").kernel("k");
    save("v.h", "struct Pair { float b; int a; };");
    check_says(reloads.next(), {"parameter 1", "Pair", "at byte 0"});
    save("v.h", "struct Pair { int a; float b; }; // as it was");
    CHECK(reloads.next() == "swapped");
}

TEST_CASE_FIXTURE(Watched, "an enum whose numbers have changed does not fit") {
    const WatchedModule module = watch("");
    save("v.h", "enum Mode { fast, exact };");
    CHECK(reloads.next() == "swapped");
    save_kernel("Mode mode");
    CHECK(reloads.next() == "swapped");
    const WatchedKernel kernel = module.kernel("k");
    save("v.h", "enum Mode { exact, fast };");
    check_says(reloads.next(), {"parameter 1", "has fast = 0, and the kernel's has fast = 1"});
    save("v.h", "enum Mode { quick, exact, careful };");
    CHECK(reloads.next() == "swapped");
}

TEST_CASE_FIXTURE(Watched, "each version keeps the memory that its variables point to") {
    const WatchedModule module = watch("");
    save("v.h", "__constant__ float* one; __constant__ float* some[2];");
    CHECK(reloads.next() == "swapped");
    const Device gpu;
    module.set("one", gpu.allocate<float>(256));
    module.symbol<float*>("some").view(1, 1).write(gpu.allocate<float>(512).data());
    for (int version = 0; version < 3; ++version) {
        save_kernel("");
        CHECK(reloads.next() == "swapped");
    }
    const Stream stream{gpu};
    CHECK_NOTHROW(stream.fill(DeviceSpan{module.symbol<float*>("one").read().at(0), 256}, 1.0F));
    CHECK_NOTHROW(stream.fill(DeviceSpan{module.symbol<float*>("some").read().at(1), 512}, 1.0F));
}

TEST_CASE_FIXTURE(Watched, "a file that cannot be watched is an error at once") {
    check_error(ErrorCode::bad_input, {"absent.cu"},
                [&] { const WatchedModule module{Device{}, folder.path() / "absent.cu"}; });
    check_error(ErrorCode::compile_failed, {"typo"}, [&] { watch("typo"); });
    check_error(ErrorCode::bad_request, {"interval"}, [&] {
        const WatchedModule module{Device{}, folder.path() / "k.cu", {.interval = {}}};
    });
}

TEST_CASE_FIXTURE(Recorded, "a GPU that is newer than NVRTC gets PTX if its driver is new enough") {
    recording().capability_major[0] = 99;
    recording().ptx_kernels["idle"] = {};
    const ScopedVariable driver{"RECORDING_DRIVER_VERSION", "99000"};
    const Device gpu;
    CHECK(gpu.compile_arch().starts_with("compute_"));
    gpu.load(two_kernels()).kernel("idle").launch({1, 1});
    CHECK(recording().loaded == std::vector<std::string>{"ptx"});
}

TEST_CASE_FIXTURE(Recorded, "a driver that is older than NVRTC gets a cubin or both versions" *
                                doctest::skip(GANTRY_CUDA_VERSION <= 12'040)) {
    const Device gpu;
    static_cast<void>(gpu.load(two_kernels()));
    CHECK(recording().loaded == std::vector<std::string>{"cubin"});
    recording().failures["cuModuleLoadDataEx"] = CUDA_ERROR_INVALID_IMAGE;
    check_error(ErrorCode::library_missing,
                {"CUDA 12.4", fmt::format("NVRTC {}.", GANTRY_CUDA_VERSION / 1000)},
                [&] { static_cast<void>(gpu.load(two_kernels())); });
}

TEST_CASE_FIXTURE(Watched, "a version that lacks a variable that was set is not taken") {
    const WatchedModule module = watch("");
    save("v.h", "__constant__ float alpha;");
    CHECK(reloads.next() == "swapped");
    module.set("alpha", 0.5);
    check_error(ErrorCode::not_found, {"did you mean alpha"}, [&] { module.set("alpah", 1); });
    save("v.h", "__constant__ double alpha;");
    CHECK(reloads.next() == "swapped");
    save("v.h", "__constant__ float beta;");
    check_says(reloads.next(), {"no variable named 'alpha'"});
}

TEST_CASE_FIXTURE(Watched, "a name that both versions have must stay in its place") {
    const WatchedModule module = watch("const float* in, float* out, int width, int height");
    const WatchedKernel kernel = module.kernel("k");
    save_kernel("const float* in, float* out, int height, int width");
    check_says(reloads.next(), {"width was parameter 3, and is now parameter 4"});
    save_kernel("float* out, const float* in, int width, int height");
    check_says(reloads.next(), {"in was parameter 1, and is now parameter 2"});
    save_kernel("const float* from, float* out, int columns, int height");
    CHECK(reloads.next() == "swapped");
}

TEST_CASE_FIXTURE(Watched, "what the host wrote through a symbol is written to each new version") {
    const WatchedModule module = watch("");
    save("v.h", "__constant__ int table[4];");
    CHECK(reloads.next() == "swapped");
    const WatchedSymbol<int> table = module.symbol<int>("table");
    const auto reload = [&] {
        const int* before = table.current().data();
        save_kernel("");
        CHECK(reloads.next() == "swapped");
        CHECK(table.current().data() != before);
    };
    table.view(1, 2).write(std::array{5, 6});
    table.view(2, 1).write(7);
    reload();
    CHECK(table.read() == std::vector{0, 5, 7, 0});

    // The last write to each byte counts, whichever way it was made.
    module.set("table", std::array{1, 2, 3, 4});
    table.view(3, 1).write(0x101);
    module.symbol<std::byte>("table").view(12, 1).write(std::byte{9});
    reload();
    CHECK(table.read() == std::vector{1, 2, 3, 0x109});

    check_error(ErrorCode::arguments_refused, {"16 bytes", "take a view"}, [&] { table.write(1); });
}

TEST_CASE_FIXTURE(Watched, "a version whose variable no longer fits its symbol is not taken") {
    const WatchedModule module = watch("");
    save("v.h", "__device__ int table[4];");
    CHECK(reloads.next() == "swapped");
    const WatchedSymbol<const int> table = module.symbol<const int>("table");
    save("v.h", "__device__ float table[4];");
    check_says(reloads.next(), {"does not hold an int"});
    save("v.h", "__device__ int table[3];");
    check_says(reloads.next(), {"had 16 bytes, and now has 12"});
    CHECK(table.read().size() == 4);
}

TEST_CASE_FIXTURE(Watched, "a variable that the device has changed is kept") {
    const WatchedModule module = watch("");
    save("v.h", "__device__ int table[2];");
    CHECK(reloads.next() == "swapped");
    const WatchedKernel kernel = module.kernel("k");
    const auto table = [&] { return module.symbol<const int>("table"); };
    // The recording driver's memory is the host's, and its kernels do not run.
    std::ranges::fill_n(const_cast<int*>(table().current().data()), 2, 5);  // NOLINT(*-const-cast)
    const std::jthread launcher{[&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            kernel.launch({0, 1});
        }
    }};
    save_kernel("");
    CHECK(reloads.next() == "swapped");
    CHECK(table().read() == std::vector{5, 5});
    save("v.h", "namespace moved { __device__ int table[2]; } __device__ int other;");
    CHECK(reloads.next() == "swapped");
    CHECK(table().read() == std::vector{5, 5});
}

TEST_CASE_FIXTURE(Watched,
                  "a version is not taken while a variable is set to point into the old one") {
    const WatchedModule module = watch("");
    save("v.h", "__device__ int table[2]; __constant__ const int* chosen;");
    CHECK(reloads.next() == "swapped");
    module.set("chosen", module.symbol<int>("table").current());
    save_kernel("");
    check_says(reloads.next(), {"variable chosen is set to point to the old version's table"});
    module.set("chosen", nullptr);
    save_kernel("");
    CHECK(reloads.next() == "swapped");
}

TEST_CASE_FIXTURE(Watched, "a reload waits for a launch that itself waits for the module") {
    const WatchedModule module = watch("");
    save("v.h", "__device__ int n;");
    CHECK(reloads.next() == "swapped");
    const WatchedKernel kernel = module.kernel("k");
    const Kernel first = kernel.current();
    {
        // As when the log's callback, or a Python array, calls into Gantry during a launch.
        const auto borrowed = detail::Access::state(kernel)->borrow();
        save_kernel("");
        REQUIRE(eventually([&] { return !detail::Access::state(kernel)->try_borrow(); }));
        kernel.launch({1, 1});
        module.set("n", 4);
        CHECK(kernel.current().native() == first.native());
    }
    CHECK(reloads.next() == "swapped");
    CHECK(module.symbol<int>("n").read() == std::vector{4});
}

TEST_CASE_FIXTURE(Watched,
                  "bytes that the host wrote are not given to a variable of another layout") {
    const WatchedModule module = watch("");
    const auto reload = [&](const char* first, const char* second) {
        save("v.h", fmt::format("struct A {{ int {}; }}; struct B {{ int {}; }}; __constant__ A a; "
                                "__constant__ B b;",
                                first, second));
        return reloads.next();
    };
    CHECK(reload("x, y", "x, y") == "swapped");
    module.set("a", std::array<std::byte, 8>{});
    module.symbol<std::byte>("b").view(0, 1).write(std::byte{1});
    check_says(reload("y, x", "x, y"), {"variable a was written as bytes", "has x at byte 0"});
    check_says(reload("x, y", "y, x"), {"variable b was written as bytes"});
    CHECK(reload("x, renamed", "x; int y") == "swapped");
}

TEST_CASE_FIXTURE(Watched, "the host's writes reach an earlier version that is still in use") {
    const WatchedModule module = watch("");
    save("v.h", "__constant__ int table[2];");
    CHECK(reloads.next() == "swapped");
    const WatchedSymbol<int> table = module.symbol<int>("table");
    const Symbol<const int> first = table.current();
    save("v.h", "__constant__ int table[2], added;");
    CHECK(reloads.next() == "swapped");
    module.set("table", std::array{1, 2});
    table.view(1, 1).write(5);
    module.set("added", 1);
    CHECK(first.read() == std::vector{1, 5});
}

TEST_CASE_FIXTURE(Watched, "a void pointer that becomes a typed one is another parameter") {
    const WatchedKernel kernel = watch("void* p").kernel("k");
    save_kernel("float* p");
    check_says(reloads.next(), {"was a void*, and is now a float*"});
}

}  // namespace
}  // namespace gantry::test
