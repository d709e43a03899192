// A program for nvcc, with many kinds of host code between its kernels.
#include <sys/time.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <stdexcept>

#include "program.hpp"

using namespace std;
using std::cout;
using Clock = std::chrono::steady_clock;
namespace timing = std::chrono;
typedef std::map<int, std::string> Names;

int Particle::created = 0;
void Particle::print() const { cout << x << ' ' << y << endl; }

constexpr int round_up(int n, int step) { return (n + step - 1) / step * step; }
const int tile = round_up(30, 16);
const std::string title = R"(particles "{" )";
static const char* usage = "program [N]";
FILE* report_file = stdout;
float *host_x, *device_x = nullptr;
std::mt19937 generator(1'000);
dim3 default_block(256, 1);
auto twice = [](int n) { return 2 * n; };
struct Settings { int steps; double dt; } settings = {10, 0.1};
enum class Mode : char { fast, exact } mode = Mode::fast;

__constant__ float gravity;
__device__ uint32_t steps_taken;

class Timer {
 public:
  Timer() : start_(Clock::now()) {}
  virtual ~Timer() {}
  double seconds() const;

 private:
  Clock::time_point start_;
};

double Timer::seconds() const { return timing::duration<double>(Clock::now() - start_).count(); }

template <class T>
struct DeviceArray {
  explicit DeviceArray(size_t n) try : size(n) { CHECK(cudaMalloc(&data, n * sizeof(T))); } catch (...) { throw; }
  ~DeviceArray() { cudaFree(data); }
  DeviceArray& operator=(const DeviceArray&) = delete;
  T* operator()() { return data; }
  T* data;
  size_t size;
};

void fill(std::vector<float>& values, float (*next)());
ostream& operator<<(ostream& out, const Particle& p) { return out << p.name(); }

#if 0
void unfinished() { {
#endif

#ifdef WIDE
__global__ void step(Particle* all, double dt, Mode how) {
#else
__global__ void __launch_bounds__(256) step(Particle* all, Particle pull, Settings with, Mode how) {
#endif
  __shared__ float lengths[tile];
  const uint i = threadIdx.x;
  lengths[i % tile] = squared(all[i].length()) * float(M_PI);
  all[i].y += std::min(gravity, lengths[0]) + pull.x * with.dt + (how == Mode::fast);
  ++steps_taken;
}

#define DEFINE_FILL(type) \
  __global__ void fill_##type(type* out, type value) { out[threadIdx.x] = value; }
DEFINE_FILL(int)
DEFINE_FILL(double)
__host__ static void report(const char* what) {
#define REPORTED 3
  printf("%s\n", what);
}

namespace ops {
template <class T, int Width>
__global__ void scale(T* x, T factor) { x[threadIdx.x * Width] *= factor * REPORTED; }

template <class T>
void launch(T* x) { ops::scale<T, 1><<<1, 32>>>(x, T(2)); }
}  // namespace ops

extern "C" {
__global__ void count(int* n) { atomicAdd(n, 1); }
void run_count(int* n) { count<<<1, 1>>>(n); }
}

int main(int argc, char** argv) try {
  const int n = argc > 1 ? atoi(argv[1]) : twice(64);
  DeviceArray<Particle> all(n);
  const Timer timer;
  step<<<dim3(1), default_block>>>(all(), Particle{1, 2}, settings, mode);
  ops::scale<float, 4><<<1, 32>>>(device_x, 2.0f);
  ops::scale<double, tile><<<1, 1>>>(nullptr, 2.0);
  report(usage);
  cout << title << describe({}) << timer.seconds() << '\n';
} catch (const std::exception& error) {
  cerr << error.what();
}
