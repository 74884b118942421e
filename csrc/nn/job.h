// A job is the arguments of a kernel of neural models. cpu/nn/ and cuda/nn/ say how each is run.
//
// Simple jobs are written once, for the CPU's vector lanes and a GPU's threads. Such a job
// has `rows` of independent work, and `run(row, team)` does one. A team is cpu/team.h or
// cuda/team.cuh, and provides:
//
//   Value                  A vector of floats on the CPU, and one float on a GPU.
//   Integers, bits_of      As many int32_t, and a Value's bits as those.
//   each(size, body)       Calls body(at) to cover [0, size). The same member always gets the same
//                          place. `at` has load, store and add for its piece of a row.
//   at.each_lane(body)     Calls body(place, lane_of) for each float of the piece. `lane_of` takes
//                          that float's part out of Integers.
//   each_index(size, body) Calls body(i) once for each i.
//   once(body)             Calls body() on one member.
//   sum, max, sync         Over the whole team. sync makes earlier stores visible to all.
//   owns(row), add         For jobs whose rows add to shared memory: see Job::kScatters.
//   exp, log1p, log, sqrt  exp takes x <= 80, and log1p takes x in [0, 1].
#pragma once

#include <stdint.h>

#include "common/portable.h"

#ifdef __CUDACC__
#define VSM_BODY __device__ __forceinline__
#define VSM_EITHER __host__ __device__ __forceinline__  // For the code that launches, too.
#else
#define VSM_BODY inline __attribute__((always_inline))
#define VSM_EITHER VSM_BODY
#endif

namespace vsm::nn {

constexpr int kAhead = 4;  // Rows that are fetched before they are needed.

struct Job {
  // CPU threads then each visit every row and add only to what they own, which keeps sums in one
  // order. A GPU adds atomically.
  static constexpr bool kScatters = false;

  int64_t rows;
  int64_t work_per_row;  // In floats read. It decides how many CPU threads are worth starting.
};

VSM_BODY int lowest_bit(uint32_t bits) {
#ifdef __CUDACC__
  return __ffs(bits) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

// Several threads may set one flag at once. A card keeps one of the stores, and they all agree.
VSM_BODY void set_flag(bool* flag) {
#ifdef __CUDACC__
  *flag = true;
#else
  __atomic_store_n(flag, true, __ATOMIC_RELAXED);
#endif
}

template <typename Value>
VSM_BODY Value magnitude(Value x) {
  return x < 0.0f ? -x : x;
}

template <typename Team, typename Value>
VSM_BODY Value sigmoid(const Team& team, Value x) {
  const Value small = team.exp(-magnitude(x));
  return (x < 0.0f ? small : Value{} + 1.0f) / (1.0f + small);
}

template <typename Team, typename Value>
VSM_BODY Value tanh(const Team& team, Value x) {
  const Value small = team.exp(-2.0f * magnitude(x));
  return (x < 0.0f ? small - 1.0f : 1.0f - small) / (1.0f + small);
}

}  // namespace vsm::nn
