// What the 32 lanes of a warp do together, and arithmetic on 16-byte pieces of rows.
#pragma once

#include "common/portable.h"
#include "cuda/launch.h"

#define VSM_DEVICE __device__ __forceinline__

namespace vsm::cuda {

constexpr unsigned kAllLanes = 0xFFFFFFFF;

extern __shared__ float4 shared_memory[];

VSM_DEVICE int lane() { return threadIdx.x % kWarp; }
VSM_DEVICE int warp_in_block() { return threadIdx.x / kWarp; }
VSM_DEVICE int64_t warp_in_grid() {
  return int64_t{blockIdx.x} * (blockDim.x / kWarp) + warp_in_block();
}

// The sum over the lanes that are a multiple of `spacing` away.
VSM_DEVICE float sum_lanes(float value, int spacing = 1) {
  VSM_UNROLL for (int distance = spacing; distance < kWarp; distance *= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
}

template <int Half>
VSM_DEVICE void fold(float* values) {
  const bool upper = lane() & Half;
  VSM_UNROLL for (int i = 0; i < Half; ++i) {
    const float kept = upper ? values[i + Half] : values[i];
    const float sent = upper ? values[i] : values[i + Half];
    values[i] = kept + __shfl_xor_sync(kAllLanes, sent, Half);
  }
  if constexpr (Half > 1) fold<Half / 2>(values);
}

// Lane i gets the warp's sum of values[i % Count]. Each exchange halves the values in play, so 32
// sums take 31 shuffles instead of 160.
template <int Count>
VSM_DEVICE float sum_each(float (&values)[Count]) {
  fold<Count / 2>(values);
  return sum_lanes(values[0], Count);
}

VSM_DEVICE float add_dot(float sum, float4 a, float4 b) {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

VSM_DEVICE float4 scaled(float scale, float4 a) {
  return {scale * a.x, scale * a.y, scale * a.z, scale * a.w};
}

VSM_DEVICE float4 add_scaled(float4 sum, float scale, float4 a) {
  return {sum.x + scale * a.x, sum.y + scale * a.y, sum.z + scale * a.z, sum.w + scale * a.w};
}

// `target` must be in global memory. The 16-byte atomic needs Hopper and CUDA 12.1.
VSM_DEVICE void add_atomically(float4* target, float4 change) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  atomicAdd(target, change);
#else
  atomicAdd(&target->x, change.x);
  atomicAdd(&target->y, change.y);
  atomicAdd(&target->z, change.z);
  atomicAdd(&target->w, change.w);
#endif
}

}  // namespace vsm::cuda
