#include "launcher/context.hpp"
#include "launcher/kernels/bundled.hpp"
#include "tools/bench/rows.hpp"
#include "tools/workloads/workloads.hpp"

#include <array>
#include <future>

namespace gantry::bench {
namespace {

constexpr unsigned threads = 256;

/// The host's time for a launch, over a batch that is waited for.
template <class Launch>
double seconds_per_launch(const Stream& stream, const Launch& launch) {
    constexpr int batch = 500;
    const auto run = [&] {
        for (int i = 0; i < batch; ++i) {
            launch();
        }
        stream.synchronize();
    };
    return seconds_for(run) / batch;
}

enum class Pass : unsigned char { buffers, raw_pointers };

Times race_launches(const Device& gpu, const Stream& stream, Pass pass) {
    int count = 4 * threads;
    workloads::Vadd vadd{gpu, static_cast<std::size_t>(count)};
    const Kernel kernel = gpu.load(source_of(detail::vadd_file)).kernel("vadd");

    const auto time_with = [&](const auto& A, const auto& B, const auto& C) {
        return seconds_per_launch(stream, [&] {
            kernel.launch(LaunchConfig{1, threads}.on(stream), A, workloads::Vadd::a, B, C, count);
        });
    };
    const auto checked = [&] {
        return pass == Pass::buffers ? time_with(vadd.A, vadd.B, vadd.C)
                                     : time_with(vadd.A.data(), vadd.B.data(), vadd.C.data());
    };

    const detail::Context context{0};
    const detail::Call<PFN_cuLaunchKernel_v4000> launch{detail::driver().entries, "cuLaunchKernel"};
    const auto raw = [&, function = kernel.native(), queue = stream.native()] {
        float* A = vadd.A.data();
        float a = workloads::Vadd::a;
        float* B = vadd.B.data();
        float* C = vadd.C.data();
        std::array<void*, 5> params{static_cast<void*>(&A), &a, static_cast<void*>(&B),
                                    static_cast<void*>(&C), &count};
        const detail::ContextScope scope{context};
        return seconds_per_launch(stream, [&] {
            launch(function, 1, 1, 1, threads, 1, 1, 0, queue, params.data(), nullptr);
        });
    };

    verify(vadd, checked);
    verify(vadd, raw);
    return compare(400, checked, raw);
}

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

Measurement launch_default_stream(const Device& gpu) {
    return race_on_new_thread(gpu, gpu.default_stream(), Pass::buffers);
}

}  // namespace gantry::bench
