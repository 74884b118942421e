// A warp, or a block of several, as the team of nn/job.h.
#pragma once

#include "cuda/warp.cuh"

namespace vsm::cuda {

// One float of a row. Neighbouring threads take neighbouring floats.
struct Place {
  int64_t offset;

  VSM_DEVICE uint32_t places() const { return static_cast<uint32_t>(offset); }
  VSM_DEVICE float inside(float value, float) const { return value; }
  VSM_DEVICE float load(const float* row) const { return row[offset]; }
  VSM_DEVICE void store(float* row, float value) const { row[offset] = value; }
  VSM_DEVICE void add(float* row, float value) const { atomicAdd(row + offset, value); }

  template <typename Body>
  VSM_DEVICE void each_lane(const Body& body) const {
    body(offset, [](int32_t value) { return value; });
  }
};

// A team of several warps is a whole block, with a float of shared memory for each warp.
template <int Warps>
struct Team {
  using Value = float;
  using Integers = int32_t;
  static constexpr int kThreads = Warps * kWarp;

  static VSM_DEVICE int32_t bits_of(float value) { return __float_as_int(value); }
  static VSM_DEVICE bool owns(int64_t) { return true; }
  static VSM_DEVICE void add(float* target, float value) { atomicAdd(target, value); }
  static VSM_DEVICE void prefetch(const float*, int64_t) {}

  template <typename Body>
  static VSM_DEVICE void each_index(int64_t size, const Body& body) {
    for (int64_t i = threadIdx.x % kThreads; i < size; i += kThreads) body(i);
  }

  template <typename Body>
  static VSM_DEVICE void each(int64_t size, const Body& body) {
    each_index(size, [&](int64_t i) { body(Place{i}); });
  }

  template <typename Body>
  static VSM_DEVICE void once(const Body& body) {
    if (threadIdx.x % kThreads == 0) body();
  }

  static VSM_DEVICE void sync() { Warps == 1 ? __syncwarp() : __syncthreads(); }

  static VSM_DEVICE float sum(float value) {
    return reduce(value, [](float a, float b) { return a + b; });
  }
  static VSM_DEVICE float max(float value) {
    return reduce(value, [](float a, float b) { return fmaxf(a, b); });
  }

  static VSM_DEVICE float exp(float x) { return expf(x); }
  static VSM_DEVICE float log(float x) { return logf(x); }
  static VSM_DEVICE float log1p(float x) { return log1pf(x); }
  static VSM_DEVICE float sqrt(float x) { return sqrtf(x); }

 private:
  template <typename Join>
  static VSM_DEVICE float reduce(float value, const Join& join) {
    VSM_UNROLL for (int distance = 1; distance < kWarp; distance *= 2) {
      value = join(value, __shfl_xor_sync(kAllLanes, value, distance));
    }
    if constexpr (Warps > 1) {
      float* const parts = reinterpret_cast<float*>(shared_memory);
      __syncthreads();
      if (lane() == 0) parts[warp_in_block()] = value;
      __syncthreads();
      value = parts[0];
      VSM_UNROLL for (int warp = 1; warp < Warps; ++warp) value = join(value, parts[warp]);
    }
    return value;
  }
};

}  // namespace vsm::cuda
