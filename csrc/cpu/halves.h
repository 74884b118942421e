// Reading float16. The numbers must be finite.
#pragma once

#ifdef __F16C__
#include <immintrin.h>
#endif

#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

// load_halves gives kLanes numbers, each divided by kHalfScale.
#if defined(__AVX512F__)
constexpr float kHalfScale = 1;
VSM_INLINE Floats load_halves(const int16_t* from) {
  return _mm512_maskz_cvtph_ps(0xFFFF, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}
#elif defined(__AVX2__)
constexpr float kHalfScale = 1;
VSM_INLINE Floats load_halves(const int16_t* from) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}
#else
// The bits move to their places in a float, and the exponent keeps the bias of a half.
constexpr float kHalfScale = 0x1p112f;
VSM_INLINE Floats load_halves(const int16_t* from) {
  typedef int16_t Shorts __attribute__((vector_size(16)));
  typedef int64_t Longs __attribute__((vector_size(16)));
  int64_t bits;
  __builtin_memcpy(&bits, from, sizeof(bits));
  const Shorts halves = (Shorts)Longs{bits, 0};
#ifdef __clang__
  const Shorts doubled = __builtin_shufflevector(halves, halves, 0, 0, 1, 1, 2, 2, 3, 3);
#else
  const Shorts doubled = __builtin_shuffle(halves, Shorts{0, 0, 1, 1, 2, 2, 3, 3});
#endif
  return (Floats)((Ints)doubled >> 3 & static_cast<int32_t>(0x8FFFE000));
}
#endif

// NumPy converts a number at a time, which is many times slower.
inline void widen(const int16_t* halves, int64_t count, float* floats) {
  int64_t at = 0;
  for (; at + kLanes <= count; at += kLanes)
    store(floats + at, load_halves(halves + at) * kHalfScale);
  int16_t rest[kLanes] = {};
  for (int i = 0; at + i < count; ++i) rest[i] = halves[at + i];
  const Floats last = load_halves(rest) * kHalfScale;
  for (int i = 0; at + i < count; ++i) floats[at + i] = last[i];
}

}  // namespace vsm::VSM_LEVEL
