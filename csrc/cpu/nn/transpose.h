// Transposing a square of floats in registers.
#pragma once

#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

// a[0], b[0], a[1], b[1] and so on, from the first half of each or the second.
template <int Half>
VSM_INLINE Floats interleaved(Floats a, Floats b) {
#define VSM_SOURCE(lane) (lane % 2 * kLanes + Half * kLanes / 2 + lane / 2)
#ifdef __clang__
  return __builtin_shufflevector(a, b, VSM_EACH_LANE(VSM_SOURCE));
#else
  return __builtin_shuffle(a, b, Ints{VSM_EACH_LANE(VSM_SOURCE)});
#endif
#undef VSM_SOURCE
}

VSM_INLINE void transpose(Floats (&square)[kLanes]) {
  VSM_UNROLL for (int round = 0; round < __builtin_ctz(kLanes); ++round) {
    Floats next[kLanes];
    VSM_UNROLL for (int i = 0; i < kLanes / 2; ++i) {
      next[2 * i] = interleaved<0>(square[i], square[i + kLanes / 2]);
      next[2 * i + 1] = interleaved<1>(square[i], square[i + kLanes / 2]);
    }
    VSM_UNROLL for (int i = 0; i < kLanes; ++i) square[i] = next[i];
  }
}

}  // namespace vsm::VSM_LEVEL
