// Functions that are one machine instruction each, good to about 22 bits. They take subnormal
// numbers for zero, which CUDA's own __expf and __logf spend three more instructions to avoid.
#pragma once

#include "cuda/warp.cuh"

namespace vsm::cuda {

#ifdef __CUDACC__

VSM_DEVICE float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

VSM_DEVICE float fast_log2(float x) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

VSM_DEVICE float fast_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

#else

inline float fast_exp2(float x) { return exp2f(x); }
inline float fast_log2(float x) { return log2f(x); }
inline float fast_reciprocal(float x) { return 1 / x; }

#endif

}  // namespace vsm::cuda
