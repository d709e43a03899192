#pragma once

#include <gantry/device.hpp>

#include <cstddef>
#include <memory>

struct cublasContext;

/// What Gantry is measured against: NVIDIA's libraries, used as their manuals show. Each queues
/// its work on the stream, and keeps its set-up out of the call that is timed.
namespace gantry::bench {

void cub_vadd(const Stream& stream, DeviceSpan<const float> A, float a, DeviceSpan<const float> B,
              DeviceSpan<float> C);

void device_copy(const Stream& stream, DeviceSpan<const std::byte> from, DeviceSpan<std::byte> to);

class CubSum {
public:
    CubSum(const Device& gpu, DeviceSpan<const float> values, DeviceSpan<float> total);
    void run(const Stream& stream);

private:
    DeviceSpan<const float> values_;
    DeviceSpan<float> total_;
    Buffer<std::byte> scratch_;
};

class Cublas {
public:
    explicit Cublas(const Stream& stream);

    /// `r -= A·x` for a square, row-major `A`.
    void subtract_product(DeviceSpan<const float> A, DeviceSpan<const float> x,
                          DeviceSpan<float> r) const;

private:
    std::shared_ptr<cublasContext> handle_;
};

}  // namespace gantry::bench
