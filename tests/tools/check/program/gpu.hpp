#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstring>
#include <set>
#include <string>
#include <vector>

/// A program's own use of the driver, in each of the ways that programs have.
namespace foreign {

struct Shape {
    unsigned blocks{1};
    unsigned threads{32};
    unsigned shared_bytes{0};
};

/// Arguments at their natural offsets.
struct Arguments {
    template <class... Values>
    explicit Arguments(const Values&... values) {
        (add(values), ...);
    }

    template <class Value>
    void add(const Value& value) {
        const std::size_t offset = (block.size() + alignof(Value) - 1) & -alignof(Value);
        block.resize(offset + sizeof value);
        std::memcpy(&block[offset], &value, sizeof value);
        layout.insert(layout.end(), {offset, sizeof value});
    }

    std::vector<std::byte> block;
    std::vector<std::size_t> layout;  ///< offsets and sizes, in turn
};

/// Words choose the ways:
/// - to get the launch function: `dlsym`, `linked`, `linked-globally`, `per-thread`, `later`, or
/// else
///   `cuGetProcAddress`;
/// - to load: `file`, `library`, `kernel-function`, `library-module`, `enumerated`, or else
/// `cuModuleLoadData`;
/// - to launch: `extra`, `ex`, `cooperative`, `grid`, `captured`, `node`, `child`, or else
///   `cuLaunchKernel` with `kernelParams`.
class Gpu {
public:
    Gpu(std::string file, std::set<std::string> ways);

    /// `Function` is as cuda.h declares it.
    template <class Function, class... Values>
    CUresult attempt(const char* name, Values... values) const {
        return reinterpret_cast<Function*>(address_of(name))(values...);
    }

    /// Ends the program if the call fails.
    template <class Function, class... Values>
    void call(const char* name, Values... values) const {
        check(name, attempt<Function>(name, values...));
    }

    void use_device(int ordinal) const;

    /// Filled with zeros.
    [[nodiscard]] CUdeviceptr allocate(std::size_t bytes) const;

    [[nodiscard]] CUdeviceptr variable(const char* name) const;
    [[nodiscard]] CUfunction function(const char* symbol, const Arguments& arguments);

    /// Whether the driver takes it is ignored, as many programs do.
    void launch(const char* symbol, Shape shape, Arguments arguments);

    /// Adds a node to `graph`, or with a replay changes `node` in that.
    CUgraphNode set_node(CUgraph graph, const char* symbol, Shape shape, Arguments arguments,
                         CUgraphExec replay = nullptr, CUgraphNode node = nullptr);

    [[nodiscard]] CUgraph new_graph() const;
    [[nodiscard]] CUgraphExec instantiate(CUgraph graph) const;
    void launch(CUgraphExec replay) const;

    /// Takes the code from this file from now on.
    void reload(std::string file);

private:
    static void check(const char* name, CUresult result);

    [[nodiscard]] void* address_of(const char* name) const;
    [[nodiscard]] decltype(&cuLaunchKernel) launcher() const;
    [[nodiscard]] bool uses(const char* way) const { return ways_.contains(way); }
    void load();

    void* driver_;
    std::string file_;
    std::string preserved_;
    std::set<std::string> ways_;
    CUmodule module_{nullptr};
    CUlibrary library_{nullptr};
};

}  // namespace foreign
