#pragma once

#include <cstdio>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define HD __host__ __device__
#else
#define HD
#endif

#define CHECK(call) \
  do { if (cudaError_t e = (call)) { std::fprintf(stderr, "%s\n", cudaGetErrorString(e)); } } while (0)

inline std::string describe(const std::vector<float>& values) {
  return std::to_string(values.size()) + " values }";
}

struct Particle {
  float x, y;
  char kind;
  Particle() = default;
  Particle(float x0, float y0) : x{x0}, y(y0), kind{'{'} {}
  HD float length() const { return sqrtf(x * x + y * y); }
  std::string name() const { return "particle"; }
  void print() const;
  static int created;
  friend bool operator==(const Particle& a, const Particle& b) { return a.x == b.x; }
};

HD
inline float squared(float x) { return x * x; }
