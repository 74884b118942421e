// What the 32 lanes of a warp do together, and arithmetic on 16-byte pieces of rows.
#pragma once

#include "common/portable.h"
#include "cuda/launch.h"

#define VSM_DEVICE __device__ __forceinline__

#ifdef __CUDACC__
#define VSM_NO_UNROLL _Pragma("unroll 1")
#else
#define VSM_NO_UNROLL
#endif

namespace vsm::cuda {

constexpr unsigned kAllLanes = 0xFFFFFFFF;

extern __shared__ float4 shared_memory[];

template <typename T>
VSM_DEVICE T& shared_at(int byte) {
  return *reinterpret_cast<T*>(reinterpret_cast<char*>(shared_memory) + byte);
}

VSM_DEVICE int lane() { return threadIdx.x % kWarp; }
VSM_DEVICE int warp_in_block() { return threadIdx.x / kWarp; }
VSM_DEVICE int64_t warp_in_grid() {
  return int64_t{blockIdx.x} * (blockDim.x / kWarp) + warp_in_block();
}

// Returns its argument, which the compiler must then keep in a register. Otherwise it saves the
// register by working the value out again in inner loops.
VSM_DEVICE int held(int value) {
#ifdef __CUDACC__
  asm volatile("" : "+r"(value));
#endif
  return value;
}

template <typename T>
VSM_DEVICE T* held(T* global_pointer) {
#ifdef __CUDACC__
  asm volatile("" : "+l"(global_pointer));
  __builtin_assume(__isGlobal(global_pointer));
#endif
  return global_pointer;
}

// The sum over the lanes that are a multiple of `spacing` away.
VSM_DEVICE float sum_lanes(float value, int spacing = 1) {
  VSM_UNROLL for (int distance = spacing; distance < kWarp; distance *= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
}

// Two sums for one shuffle: of each two lanes `distance` apart, the lower gets the sum of their
// `lower`, and the upper that of their `upper`.
VSM_DEVICE float sum_either(float lower, float upper, int distance) {
  const bool is_upper = lane() & distance;
  const float kept = is_upper ? upper : lower;
  const float sent = is_upper ? lower : upper;
  return kept + __shfl_xor_sync(kAllLanes, sent, distance);
}

template <int Half>
VSM_DEVICE void fold(float* values) {
  VSM_UNROLL for (int i = 0; i < Half; ++i) {
    values[i] = sum_either(values[i], values[i + Half], Half);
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

__host__ VSM_DEVICE int row_pieces(int dim) { return (dim + 3) / 4; }

VSM_DEVICE float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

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
