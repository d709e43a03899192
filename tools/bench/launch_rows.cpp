#include "launcher/c_api/handles.hpp"
#include "launcher/driver/context.hpp"
#include "launcher/kernels/bundled.hpp"
#include "tools/bench/rows.hpp"
#include "tools/workloads/workloads.hpp"

#include <gantry/event.hpp>
#include <gantry/graph.hpp>

#include <array>
#include <barrier>
#include <future>
#include <list>

namespace gantry::bench {
namespace {

constexpr unsigned threads = 256;
constexpr int batch = 500;

/// The last two are buffers from `Stream::allocate`, of the launch's stream or of another.
enum class Pass : unsigned char { buffers, raw_pointers, stream_buffers, other_streams_buffers };

/// A small vadd on one stream, launched by Gantry or by hand.
class Launcher {
public:
    Launcher(const Device& gpu, const Kernel& kernel, const Stream& stream)
        : vadd{gpu, count}, kernel_{kernel}, stream_{stream} {}

    /// These queue their launches, and wait for them.
    void checked(int launches, Pass pass = Pass::buffers) {
        if (pass != Pass::raw_pointers) {
            queue(stream_, launches, vadd.A, vadd.B, vadd.C);
        } else {
            queue(stream_, launches, vadd.A.data(), vadd.B.data(), vadd.C.data());
        }
        stream_.synchronize();
    }

    void replay(const Graph& graph) const {
        graph.launch(stream_);
        stream_.synchronize();
    }

    void raw_replay(const Graph& graph) const {
        const detail::ContextSwitch current{context_->handle()};
        detail::driver().replay_launch(graph.native(), stream_.native());
        detail::driver().stream_synchronize(stream_.native());
    }

    /// With an event, it records that after each launch.
    void raw(int launches, CUevent event = nullptr) {
        float* A = vadd.A.data();
        float a = workloads::Vadd::a;
        float* B = vadd.B.data();
        float* C = vadd.C.data();
        int N = count;
        std::array<void*, 5> params{static_cast<void*>(&A), &a, static_cast<void*>(&B),
                                    static_cast<void*>(&C), &N};
        CUfunction function = kernel_.native();
        CUstream stream = stream_.native();
        const detail::ContextSwitch current{context_->handle()};
        for (int i = 0; i < launches; ++i) {
            launch_(function, 1, 1, 1, threads, 1, 1, 0, stream, params.data(), nullptr);
            if (event != nullptr) [[unlikely]] {
                detail::driver().event_record(event, stream);
            }
        }
        detail::driver().stream_synchronize(stream);
    }

    void queue(const Stream& stream, int launches, const auto& A, const auto& B,
               const auto& C) const {
        for (int i = 0; i < launches; ++i) {
            kernel_.launch(LaunchConfig{1, threads}.on(stream), A, workloads::Vadd::a, B, C, count);
        }
    }

    workloads::Vadd vadd;

private:
    static constexpr int count = 4 * threads;

    Kernel kernel_;
    Stream stream_;
    std::shared_ptr<const detail::Context> context_{detail::Context::primary(0)};
    detail::Call<PFN_cuLaunchKernel_v4000> launch_{detail::driver().library, "cuLaunchKernel"};
};

Kernel vadd_kernel(const Device& gpu) {
    return gpu.load(source_of(detail::vadd_file)).kernel("vadd");
}

/// The host's time for one of the launches that `work` makes and waits for.
Sample per_launch(int launches, const std::function<void()>& work) {
    return [=] { return seconds_for(work) / launches; };
}

Times race_launches(const Device& gpu, const Stream& stream, Pass pass) {
    Launcher launcher{gpu, vadd_kernel(gpu), stream};
    const bool is_others = pass == Pass::other_streams_buffers;
    if (is_others || pass == Pass::stream_buffers) {
        const Stream home = is_others ? Stream{gpu} : stream;
        for (Buffer<float>* buffer : {&launcher.vadd.A, &launcher.vadd.B, &launcher.vadd.C}) {
            Buffer<float> ordered = home.allocate<float>(buffer->size());
            home.copy(*buffer, ordered);
            home.synchronize();
            *buffer = std::move(ordered);
        }
    }
    const Event event{gpu, {.timed = false}};
    const Sample checked = per_launch(batch, [&] { launcher.checked(batch, pass); });
    const Sample raw =
        per_launch(batch, [&] { launcher.raw(batch, is_others ? event.native() : nullptr); });
    verify(launcher.vadd, checked);
    verify(launcher.vadd, raw);
    return compare(400, checked, raw);
}

Times race_from_c(const Device& gpu) {
    const gantry_kernel kernel{vadd_kernel(gpu)};
    const gantry_stream stream{Stream{gpu}};
    Launcher launcher{gpu, kernel.value, stream.value};
    workloads::Vadd& vadd = launcher.vadd;
    const auto copy_of = [&](const Buffer<float>& buffer) {
        const std::vector<float> values = gpu.download(buffer);
        return c_api::TypedBuffer{gpu, GANTRY_F32, gpu.upload(std::as_bytes(std::span{values}))};
    };
    vadd.spoil();
    const gantry_buffer A{copy_of(vadd.A)};
    const gantry_buffer B{copy_of(vadd.B)};
    const gantry_buffer C{copy_of(vadd.C)};
    const Sample checked = per_launch(batch, [&] {
        for (int i = 0; i < batch; ++i) {
            const gantry_launch_config config{{1, 1, 1}, {threads, 1, 1}, {}, 0, &stream, 0};
            const std::array args{gantry_arg_buffer(&A), gantry_arg_f32(workloads::Vadd::a),
                                  gantry_arg_buffer(&B), gantry_arg_buffer(&C),
                                  gantry_arg_i32(static_cast<int>(vadd.C.size()))};
            if (gantry_launch(&kernel, &config, args.data(), args.size()) != GANTRY_OK) {
                throw workloads::WrongResult{gantry_last_error()};
            }
        }
        stream.value.synchronize();
    });
    const Sample raw = per_launch(batch, [&] { launcher.raw(batch); });
    verify(vadd, [&] {
        checked();
        stream.value.copy(C.value.bytes, detail::bytes_of(DeviceSpan<float>{vadd.C}));
    });
    verify(vadd, raw);
    return compare(400, checked, raw);
}

/// Threads that wait between samples, so that none is started in one.
class Crew {
public:
    explicit Crew(std::list<Launcher>& launchers) : gate_{std::ssize(launchers) + 1} {
        for (Launcher& launcher : launchers) {
            workers_.push_back(
                std::async(std::launch::async, [this, &launcher] { serve(launcher); }));
        }
    }
    Crew(const Crew&) = delete;
    Crew(Crew&&) = delete;
    Crew& operator=(const Crew&) = delete;
    Crew& operator=(Crew&&) = delete;
    ~Crew() {
        work_ = nullptr;
        gate_.arrive_and_wait();
    }

    void run(const std::function<void(Launcher&)>& work) {
        work_ = work;
        gate_.arrive_and_wait();
        gate_.arrive_and_wait();
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    void serve(Launcher& launcher) {
        for (gate_.arrive_and_wait(); work_; gate_.arrive_and_wait()) {
            try {
                work_(launcher);
            } catch (...) {
                const std::scoped_lock lock{mutex_};
                failure_ = std::current_exception();
            }
            gate_.arrive_and_wait();
        }
    }

    std::function<void(Launcher&)> work_;
    std::barrier<> gate_;
    std::mutex mutex_;
    std::exception_ptr failure_;
    std::vector<std::future<void>> workers_;
};

/// A new thread has no current context, as in a program that uses Gantry alone. That is Gantry's
/// slower case, while the baseline sets its context once for each batch.
Measurement race_on_new_thread(const Device& gpu, const Stream& stream, Pass pass) {
    return {std::async(std::launch::async, race_launches, gpu, stream, pass).get(), 0};
}

}  // namespace

Measurement launch_checked(const Device& gpu) {
    return race_on_new_thread(gpu, Stream{gpu}, Pass::buffers);
}

Measurement launch_raw_pointers(const Device& gpu) {
    return race_on_new_thread(gpu, Stream{gpu}, Pass::raw_pointers);
}

Measurement launch_stream_buffers(const Device& gpu) {
    return race_on_new_thread(gpu, Stream{gpu}, Pass::stream_buffers);
}

Measurement launch_other_stream(const Device& gpu) {
    return race_on_new_thread(gpu, Stream{gpu}, Pass::other_streams_buffers);
}

Measurement launch_default_stream(const Device& gpu) {
    return race_on_new_thread(gpu, gpu.default_stream(), Pass::buffers);
}

Measurement launch_c_api(const Device& gpu) {
    return {std::async(std::launch::async, race_from_c, gpu).get(), 0};
}

Measurement launch_threads(const Device& gpu) {
    constexpr int crew_size = 8;
    const Kernel kernel = vadd_kernel(gpu);
    std::list<Launcher> launchers;
    for (int i = 0; i < crew_size; ++i) {
        launchers.emplace_back(gpu, kernel, Stream{gpu});
    }
    Crew crew{launchers};
    const Sample checked =
        per_launch(crew_size * batch, [&] { crew.run([](Launcher& one) { one.checked(batch); }); });
    const Sample raw =
        per_launch(crew_size * batch, [&] { crew.run([](Launcher& one) { one.raw(batch); }); });
    for (Launcher& launcher : launchers) {
        verify(launcher.vadd, checked);
        verify(launcher.vadd, raw);
    }
    return {compare(200, checked, raw), 0};
}

Measurement launch_graph_replay(const Device& gpu) {
    constexpr int launches = 1000;
    Launcher launcher{gpu, vadd_kernel(gpu), Stream{gpu}};
    const workloads::Vadd& vadd = launcher.vadd;
    const Graph graph{gpu, [&](const Stream& stream) {
                          launcher.queue(stream, launches, vadd.A, vadd.B, vadd.C);
                      }};
    const Sample replayed = per_launch(launches, [&] { launcher.replay(graph); });
    const Sample raw = per_launch(launches, [&] { launcher.raw_replay(graph); });
    verify(launcher.vadd, replayed);
    verify(launcher.vadd, raw);
    return {compare(200, replayed, raw), 0};
}

}  // namespace gantry::bench
