#include "tools/workloads/workloads.hpp"

#include <gantry/kernels.hpp>

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <random>

namespace gantry::workloads {
namespace {

// Knuth's 64-bit constants. It is fast enough for gigabytes, and its high bits are good.
using Generator =
    std::linear_congruential_engine<std::uint64_t, 6364136223846793005U, 1442695040888963407U, 0>;

/// In [-1, 1). With a mean of zero a sum stays small, so one lost term shows in it.
std::vector<float> random_floats(std::size_t count, std::uint64_t seed) {
    Generator next{seed};
    std::vector<float> values(count);
    for (float& value : values) {
        value = (static_cast<float>(static_cast<std::int32_t>(next() >> 40U)) * 0x1p-23F) - 1;
    }
    return values;
}

std::vector<unsigned char> random_bytes(std::size_t count, std::uint64_t seed) {
    Generator next{seed};
    std::vector<unsigned char> bytes(count);
    for (unsigned char& byte : bytes) {
        byte = static_cast<unsigned char>(next() >> 56U);
    }
    return bytes;
}

/// Rounding errors in a float sum of such terms grow with their Euclidean norm.
double tolerance_for(double sum_of_squares) {
    return 1e-5 * std::sqrt(sum_of_squares);
}

void fill_with_nan(const Device& gpu, Buffer<float>& buffer) {
    gpu.upload(std::vector(buffer.size(), std::numeric_limits<float>::quiet_NaN()), buffer);
}

void expect_near(std::string_view what, std::size_t index, double got, double expected,
                 double tolerance = 0) {
    if (std::isnan(got) || std::abs(got - expected) > tolerance) {
        throw WrongResult{
            fmt::format("{}[{}] is {} on the GPU and {} on the CPU", what, index, got, expected)};
    }
}

}  // namespace

Vadd::Vadd(const Device& device, std::size_t count)
    : gpu{device}, C{gpu.allocate<float>(count)}, expected{random_floats(count, 1)} {
    const auto host_A = random_floats(count, 2);
    A = gpu.upload(host_A);
    B = gpu.upload(expected);
    for (std::size_t i = 0; i < count; ++i) {
        expected[i] = std::fma(a, host_A[i], expected[i]);
    }
}

void Vadd::run(const Stream& stream) {
    kernels::vadd(stream, A, a, B, C);
}

void Vadd::check() const {
    const auto got = gpu.download(C);
    for (std::size_t i = 0; i < got.size(); ++i) {
        expect_near("vadd: C", i, got[i], expected[i]);
    }
}

void Vadd::spoil() {
    fill_with_nan(gpu, C);
}

Sum::Sum(const Device& device, std::size_t count) : gpu{device}, total{gpu.allocate<float>(1)} {
    const auto host = random_floats(count, 3);
    values = gpu.upload(host);
    double squares = 0;
    for (const double value : host) {
        expected += value;
        squares += value * value;
    }
    tolerance = tolerance_for(squares);
}

void Sum::run(const Stream& stream) {
    kernels::sum(stream, values, total);
}

void Sum::check() const {
    expect_near("sum: total", 0, gpu.download(total).front(), expected, tolerance);
}

void Sum::spoil() {
    fill_with_nan(gpu, total);
}

Residual::Residual(const Device& device, std::size_t order)
    : gpu{device}, r{gpu.allocate<float>(order)} {
    const auto host_A = random_floats(order * order, 4);
    const auto host_x = random_floats(order, 5);
    const auto host_b = random_floats(order, 6);
    A = gpu.upload(host_A);
    x = gpu.upload(host_x);
    b = gpu.upload(host_b);
    for (std::size_t row = 0; row < order; ++row) {
        double rest = host_b[row];
        double squares = rest * rest;
        for (std::size_t column = 0; column < order; ++column) {
            const double term = double{host_A[(row * order) + column]} * host_x[column];
            rest -= term;
            squares += term * term;
        }
        expected.push_back(rest);
        tolerance.push_back(tolerance_for(squares));
    }
}

void Residual::run(const Stream& stream) {
    kernels::residual(stream, A, x.size(), x, b, r);
}

void Residual::check() const {
    const auto got = gpu.download(r);
    for (std::size_t i = 0; i < got.size(); ++i) {
        expect_near("residual: r", i, got[i], expected[i], tolerance[i]);
    }
}

void Residual::spoil() {
    fill_with_nan(gpu, r);
}

Hash::Hash(const Device& device, std::size_t text_bytes)
    : gpu{device},
      host_text{random_bytes(text_bytes, 7)},
      text{gpu.upload(host_text)},
      keys{gpu.allocate<std::uint32_t>(kernels::key_count(text_bytes))},
      values{gpu.allocate<std::uint32_t>(keys.size())} {}

void Hash::run(const Stream& stream) {
    kernels::hash_keys(stream, text, keys, values);
}

void Hash::check() const {
    const auto got_keys = gpu.download(keys);
    const auto got_values = gpu.download(values);
    for (std::size_t offset = 0; offset + 4 <= host_text.size(); offset += 2) {
        std::uint32_t key = 0;
        std::memcpy(&key, &host_text[offset], sizeof(key));
        const std::size_t i = offset / 2;
        expect_near("hash_keys: keys", i, got_keys.at(i), key);
        expect_near("hash_keys: values", i, got_values.at(i), static_cast<double>(offset));
    }
}

void Hash::spoil() {
    const std::vector<std::uint32_t> odd(keys.size(), 1);
    gpu.upload(odd, keys);
    gpu.upload(odd, values);
}

}  // namespace gantry::workloads
