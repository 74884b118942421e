// A CPU thread's vector lanes as the team of nn/job.h.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

typedef uint32_t Words __attribute__((vector_size(kLanes * 4)));

// A vector's worth of a row from `offset`. At the row's end, only `count` lanes are in it.
template <bool IsWhole>
struct Piece {
  int64_t offset;
  int count;

  VSM_INLINE Words places() const { return (Words)lanes() + static_cast<uint32_t>(offset); }
  VSM_INLINE Floats inside(Floats value, float outside) const {
    return IsWhole ? value : lanes() < count ? value : splat(outside);
  }
  VSM_INLINE void add(float* row, Floats value) const { store(row, load(row) + value); }

  template <typename Body>
  VSM_INLINE void each_lane(const Body& body) const {
    for (int lane = 0; lane < count; ++lane) {
      body(offset + lane, [lane](const Ints& values) { return values[lane]; });
    }
  }

  // Lanes past the end read as 0.
  VSM_INLINE Floats load(const float* row) const {
    if constexpr (IsWhole) return VSM_LEVEL::load(row + offset);
#if defined(__AVX512F__)
    return _mm512_maskz_loadu_ps((1u << count) - 1, row + offset);
#elif defined(__AVX2__)
    return _mm256_maskload_ps(row + offset, (__m256i)(lanes() < count));
#else
    return Floats{row[offset], count > 1 ? row[offset + 1] : 0, count > 2 ? row[offset + 2] : 0,
                  count > 3 ? row[offset + 3] : 0};
#endif
  }

  VSM_INLINE void store(float* row, Floats value) const {
    if constexpr (IsWhole) return VSM_LEVEL::store(row + offset, value);
#if defined(__AVX512F__)
    _mm512_mask_storeu_ps(row + offset, (1u << count) - 1, value);
#else  // AVX2's masked store is slower than this on AMD's processors.
    for (int lane = 0; lane < kLanes; ++lane) {
      if (lane == count) break;
      row[offset + lane] = value[lane];
    }
#endif
  }

  static VSM_INLINE Ints lanes() { return Ints{VSM_EACH_LANE(+)}; }
};

struct Team {
  using Value = Floats;
  using Integers = Ints;

  int64_t owner = 0, owner_mask = 0;

  // Neighbouring rows go together, or threads would share the cache lines of biases and marks.
  VSM_INLINE bool owns(int64_t row) const { return (row / 64 & owner_mask) == owner; }

  template <typename Body>
  static VSM_INLINE void each(int64_t size, const Body& body) {
    int64_t offset = 0;
    for (; offset + kLanes <= size; offset += kLanes) body(Piece<true>{offset, kLanes});
    if (offset < size) body(Piece<false>{offset, static_cast<int>(size - offset)});
  }

  template <typename Body>
  static VSM_INLINE void each_index(int64_t size, const Body& body) {
    for (int64_t i = 0; i < size; ++i) body(i);
  }

  template <typename Body>
  static VSM_INLINE void once(const Body& body) {
    body();
  }

  static VSM_INLINE Ints bits_of(Floats value) { return (Ints)value; }
  static VSM_INLINE void sync() {}
  static VSM_INLINE void add(float* target, float value) { *target += value; }

  static VSM_INLINE void prefetch(const float* row, int64_t size) {
    for (int64_t i = 0; i < size; i += kFloatsPerLine) __builtin_prefetch(row + i);
  }

  static VSM_INLINE float sum(Floats value) {
    value = fold<1>(value, value), value = fold<1>(value, value);
    for (int groups = kLanes / 4; groups > 1; groups /= 2) {
      if constexpr (kLanes > 4) value = fold<(kLanes > 4 ? 4 : 1)>(value, value);
    }
    return value[0];
  }

  static VSM_INLINE float max(Floats value) {
    float most = value[0];
    for (int lane = 1; lane < kLanes; ++lane) most = value[lane] > most ? value[lane] : most;
    return most;
  }

  // These are exact to a float's last bits, since probabilities are reported. The result stops at
  // 2^-60, which keeps denormals out of the matrix products.
  static VSM_INLINE Floats exp(Floats x) {
    constexpr float kRounder = 12582912.0f;  // 1.5 * 2^23: adding it leaves the nearest integer.
    x = x < -41.5f ? splat(-41.5f) : x;
    const Floats rounded = x * 1.44269504f + kRounder;
    const Floats r = x - (rounded - kRounder) * 0.69314718f;
    const Floats high = ((r * (1.0f / 720) + 1.0f / 120) * r + 1.0f / 24) * r + 1.0f / 6;
    return (((high * r + 0.5f) * r + 1.0f) * r + 1.0f) * (Floats)(((Words)rounded + 127) << 23);
  }

  // 2 atanh(x / (2 + x)), by its series.
  static VSM_INLINE Floats log1p(Floats x) {
    const Floats z = x / (2.0f + x), square = z * z;
    Floats series = splat(2.0f / 13);
    VSM_UNROLL for (int power = 11; power > 0; power -= 2) series = series * square + 2.0f / power;
    return z * series;
  }

  static VSM_INLINE float log(float x) { return __builtin_logf(x); }

  static VSM_INLINE float sqrt(float x) { return __builtin_sqrtf(x); }
  static VSM_INLINE Floats sqrt(Floats x) {
#define VSM_ROOT(lane) __builtin_sqrtf(x[lane])
    return Floats{VSM_EACH_LANE(VSM_ROOT)};
#undef VSM_ROOT
  }
};

}  // namespace vsm::VSM_LEVEL
