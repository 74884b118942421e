// The types and functions that device code may use, on the host. fibers.h runs the threads.
#pragma once

#include <math.h>
#include <string.h>

#include <algorithm>
#include <bit>

#include "fibers.h"

#define __global__
#define __device__
#define __host__
#define __shared__ SHIM_PER_BLOCK
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __expf expf
#define __logf logf

using std::max;
using std::min;

struct alignas(8) float2 {
  float x, y;
};

struct alignas(16) float4 {
  float x, y, z, w;
};

struct alignas(8) uint2 {
  unsigned x, y;
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

inline float __fdividef(float a, float b) { return a / b; }
inline int __float_as_int(float value) { return std::bit_cast<int>(value); }
inline float __int_as_float(int bits) { return std::bit_cast<float>(bits); }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __clz(unsigned bits) { return std::countl_zero(bits); }
inline int __ffs(unsigned bits) { return bits == 0 ? 0 : std::countr_zero(bits) + 1; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }

template <typename T>
T __ldg(const T* source) {
  return *source;
}

template <typename T>
T __ldcg(const T* source) {
  return *source;
}

// Relaxed, as on a card: it orders no other access.
template <typename T>
T atomicAdd(T* target, T value) {
  T old;
  __atomic_load(target, &old, __ATOMIC_RELAXED);
  while (true) {
    T sum = old + value;
    if (__atomic_compare_exchange(target, &old, &sum, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      return old;
    }
  }
}

inline void __syncthreads(shim::Site site = {}) { shim::sync_block(site); }
inline void __syncwarp(shim::Site site = {}) { shim::sync_warp(site); }

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, shim::Site site = {}) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof(T));
  memcpy(&value, shim::exchange(mask, bits, site) + (source & 31), sizeof(T));
  return value;
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int distance, shim::Site site = {}) {
  return __shfl_sync(mask, value, threadIdx.x ^ distance, site);
}

// A lane with no source that far away keeps its own value.
template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance, shim::Site site = {}) {
  const unsigned lane = threadIdx.x % 32;
  return __shfl_sync(mask, value, lane >= distance ? lane - distance : lane, site);
}

template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance, shim::Site site = {}) {
  const unsigned lane = threadIdx.x % 32;
  return __shfl_sync(mask, value, lane + distance < 32 ? lane + distance : lane, site);
}

template <typename T>
unsigned __match_any_sync(unsigned mask, T value, shim::Site site = {}) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof(T));
  const uint64_t* values = shim::exchange(mask, bits, site);
  unsigned matching = 0;
  for (int lane = 0; lane < 32; ++lane) {
    if (values[lane] == bits) matching |= 1u << lane;
  }
  return matching;
}

inline unsigned __ballot_sync(unsigned mask, bool vote, shim::Site site = {}) {
  const uint64_t* votes = shim::exchange(mask, vote, site);
  unsigned result = 0;
  for (int lane = 0; lane < 32; ++lane) result |= static_cast<unsigned>(votes[lane]) << lane;
  return result;
}

inline int __any_sync(unsigned mask, bool vote, shim::Site site = {}) {
  return __ballot_sync(mask, vote, site) != 0;
}

inline int __all_sync(unsigned mask, bool vote, shim::Site site = {}) {
  return __ballot_sync(mask, vote, site) == ~0u;
}
