#include "launcher/launch/driver_launch.hpp"
#include "ptx/image/contents.hpp"
#include "ptx/os/file.hpp"
#include "tools/preload/checker/arguments.hpp"
#include "tools/preload/checker/launches.hpp"

#include <tuple>

namespace gantry::preload {
namespace {

/// Hands each event to the part that follows it. Nothing that goes wrong here reaches the program.
class Checker final : public Watcher {
public:
    explicit Checker(const char* folder) : reporter_{folder} {}

    void missed_entry(const char* name) noexcept override {
        launches_.expect_captures();
        follow([&] {
            reporter_.note(fmt::format(
                "the driver has a later {} than Gantry knows, so calls of it are not seen", name));
        });
    }

    void loaded_bytes(CodeHandle code, const char* start, bool is_kept) noexcept override {
        follow([&] { kernels_.add(std::make_shared<const LoadedCode>(code, start, is_kept)); });
    }

    void loaded_file(CodeHandle code, const char* path) noexcept override {
        follow([&] {
            kernels_.remove(code);  // what had this handle before, even if the file is gone
            kernels_.add(std::make_shared<const LoadedCode>(
                code, detail::read_file(path, detail::max_image_bytes)));
        });
    }

    void unloading(CodeHandle code) noexcept override {
        follow([&] { kernels_.remove(code); });
    }

    void found(CUmodule module, CUlibrary library) noexcept override {
        follow([&] { kernels_.found(module, library); });
    }

    void found(CUfunction function, CUmodule module) noexcept override {
        follow([&] { kernels_.found(function, module); });
    }

    void found(CUkernel kernel, CUlibrary library) noexcept override {
        follow([&] { kernels_.found(kernel, library); });
    }

    void found(CUfunction function, CUkernel kernel) noexcept override {
        follow([&] { kernels_.found(function, kernel); });
    }

    void allocated(CUdeviceptr start, std::size_t bytes) noexcept override {
        follow([&] {
            unsigned long long context = 0;
            detail::driver().context_id(nullptr, &context);
            allocations_.add({.place = {start, bytes}, .context_id = context});
        });
    }

    void allocated_in_order(CUdeviceptr start, std::size_t bytes,
                            CUstream stream) noexcept override {
        follow([&] {
            if (bytes != 0 && !is_capturing(stream)) {
                allocations_.add({{start, bytes}, detail::allocation_id(start)});
            }
        });
    }

    CUresult free(CUdeviceptr start, Proceed proceed) noexcept override {
        // Afterwards another thread may have been given the address already.
        const bool is_followed = allocations_.set_freed(start, true);
        const CUresult result = proceed();
        if (is_followed && result != CUDA_SUCCESS) {
            allocations_.set_freed(start, false);
        }
        return result;
    }

    CUresult launch(const DriverLaunch& call, Proceed proceed) noexcept override {
        return launches_.launch(call, proceed);
    }

    void staged(CUfunction function, const StagedPart& part) noexcept override {
        follow([&] { stages_.set(function, part); });
    }

    CUresult launch_staged(DriverLaunch call, Proceed proceed) noexcept override {
        Stage stage;
        follow([&] { stage = stages_.of(call.function); });
        detail::DriverParams params{std::span{stage.block}.first(stage.size)};
        call.extra = params.extra();
        CUlaunchConfig& config = call.config;
        std::tie(config.blockDimX, config.blockDimY, config.blockDimZ) =
            std::tuple_cat(stage.threads);
        config.sharedMemBytes = stage.shared_bytes;
        return launches_.launch(call, proceed);
    }

    void capturing() noexcept override { launches_.expect_captures(); }

    void node_set(CUgraphNode node, const DriverLaunch& call) noexcept override {
        follow([&] {
            graphs_.node_set(node, call.context);
            launches_.record(*kernels_.kernel(call.function, call.context), call);
        });
    }

    void destroying(CUgraph graph) noexcept override {
        follow([&] { graphs_.destroying(graph); });
    }

    void instantiated(CUgraphExec replay, CUgraph graph) noexcept override {
        follow([&] { graphs_.instantiated(replay, graph); });
    }

    void updated(CUgraphExec replay, CUgraph graph) noexcept override {
        follow([&] { graphs_.updated(replay, graph); });
    }

    void updated(CUgraphExec replay, CUgraphNode node, const DriverLaunch& call) noexcept override {
        follow([&] { graphs_.updated(replay, node, call); });
    }

    void updated(CUgraphExec replay, CUgraphNode node, CUgraph child) noexcept override {
        follow([&] { graphs_.updated(replay, node, child); });
    }

    void enabled(CUgraphExec replay, CUgraphNode node, bool is_enabled) noexcept override {
        follow([&] { graphs_.enabled(replay, node, is_enabled); });
    }

    void launching(CUgraphExec replay) noexcept override {
        follow([&] { launches_.launch_graph(replay); });
    }

    void destroying(CUgraphExec replay) noexcept override {
        follow([&] { graphs_.destroying(replay); });
    }

private:
    template <class Work>
    void follow(const Work& work) noexcept {
        try {
            work();
        } catch (const std::exception& error) {
            reporter_.note(std::string{"a call could not be followed: "} + error.what());
        }
    }

    Reporter reporter_;
    Kernels kernels_{reporter_};
    Graphs graphs_{kernels_, reporter_};
    FollowedAllocations allocations_;
    Stages stages_;
    Launches launches_{reporter_, kernels_, graphs_, allocations_};
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Watcher* gantry_make_watcher(const char* folder,
                                                                       GiveUp* give_up) noexcept {
    try {
        return new Checker{folder};
    } catch (const std::exception& error) {
        give_up(error.what());
        return nullptr;
    }
}

static_assert(std::is_same_v<decltype(gantry_make_watcher), MakeWatcher>);

}  // namespace gantry::preload
