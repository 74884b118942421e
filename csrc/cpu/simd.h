// Vectors of floats at the native width of the level being compiled.
//
// Files that include this are built once for each level, in the namespace VSM_LEVEL. They must not
// call the standard library: the linker keeps one copy of an inline function for all levels.
#pragma once

#include <stdint.h>

#include "common/portable.h"

#define VSM_INLINE inline __attribute__((always_inline))
#define VSM_INLINE_LAMBDA __attribute__((always_inline))
#define VSM_OUTLINED inline __attribute__((noinline))

namespace vsm::VSM_LEVEL {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#define VSM_EACH_LANE(f)                                                                         \
  f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
      f(15)
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#define VSM_EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
constexpr int kLanes = 4;
#define VSM_EACH_LANE(f) f(0), f(1), f(2), f(3)
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = 16;
#endif

constexpr int kFloatsPerLine = 16;

typedef float Floats __attribute__((vector_size(kLanes * 4)));
typedef int32_t Ints __attribute__((vector_size(kLanes * 4)));
typedef float UnalignedFloats __attribute__((vector_size(kLanes * 4), aligned(4)));

VSM_INLINE Floats load(const float* from) {
  return *reinterpret_cast<const UnalignedFloats*>(from);
}

// For a vector with several uses. GCC would otherwise read memory again for each.
VSM_INLINE Floats load_once(const float* from) {
  Floats value = load(from);
#if defined(__x86_64__)
  asm("" : "+v"(value));
#endif
  return value;
}

VSM_INLINE void store(float* to, Floats value) { *reinterpret_cast<UnalignedFloats*>(to) = value; }
VSM_INLINE Floats splat(float value) { return value - Floats{}; }

// All ones in each lane whose bit is set in `mask`.
VSM_INLINE Ints lanes_of(uint32_t mask) {
#define VSM_BIT(lane) 1 << lane
  return (Ints{VSM_EACH_LANE(VSM_BIT)} & static_cast<int32_t>(mask)) != 0;
#undef VSM_BIT
}

VSM_INLINE float sum_lanes(Floats value) {
  float sum = 0;
  for (int lane = 0; lane < kLanes; ++lane) sum += value[lane];
  return sum;
}

// Where `lane` of a fold finds its left (odd = 0) or right addend among the lanes of a and b.
constexpr int fold_source(int lane, int unit, int odd) {
  const int group = unit == 1 ? 4 : kLanes;
  const int within = lane % group;
  const int half = within % (group / 2);
  return within / (group / 2) * kLanes + (lane - within) + (half / unit * 2 + odd) * unit +
         half % unit;
}

// Adds neighbouring floats (Unit 1) or groups of four (Unit 4): a's sums, then b's. The patterns
// are those that x86 and Arm shuffle in one instruction.
template <int Unit>
VSM_INLINE Floats fold(Floats a, Floats b) {
#define VSM_LEFT(lane) fold_source(lane, Unit, 0)
#define VSM_RIGHT(lane) fold_source(lane, Unit, 1)
#ifdef __clang__
  return __builtin_shufflevector(a, b, VSM_EACH_LANE(VSM_LEFT)) +
         __builtin_shufflevector(a, b, VSM_EACH_LANE(VSM_RIGHT));
#else
  constexpr Ints left{VSM_EACH_LANE(VSM_LEFT)}, right{VSM_EACH_LANE(VSM_RIGHT)};
  return __builtin_shuffle(a, b, left) + __builtin_shuffle(a, b, right);
#endif
#undef VSM_LEFT
#undef VSM_RIGHT
}

// Lane i of the result is the sum of the lanes of values[i]. Reducing kLanes vectors together
// takes a quarter of the shuffles of reducing each alone.
template <int Count = kLanes>
VSM_INLINE Floats sum_each(const Floats* values) {
  if constexpr (Count == 1) {
    return values[0];
  } else {
    return fold<(Count <= 4 ? 1 : 4)>(sum_each<Count / 2>(values),
                                      sum_each<Count / 2>(values + Count / 2));
  }
}

}  // namespace vsm::VSM_LEVEL
