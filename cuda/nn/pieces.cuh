// Kernels that read 16 bytes at a time where the sizes allow are templates on float4 and float.
#pragma once

#include "cuda/warp.cuh"

namespace vsm::cuda {

template <typename Piece>
constexpr int kFloatsIn = sizeof(Piece) / sizeof(float);

// Whether rows of this size, in all these arrays, fall into aligned pieces of four floats.
template <typename... Floats>
bool has_wide_pieces(int64_t row_size, const Floats*... arrays) {
  return row_size % 4 == 0 && ((reinterpret_cast<uintptr_t>(arrays) % sizeof(float4) == 0) && ...);
}

template <typename Piece>
VSM_DEVICE Piece piece_from(const float* floats) {
  return *reinterpret_cast<const Piece*>(floats);
}

VSM_DEVICE float add_product(float sum, float a, float b) { return sum + a * b; }
VSM_DEVICE float4 add_product(float4 sum, float4 a, float4 b) {
  return {sum.x + a.x * b.x, sum.y + a.y * b.y, sum.z + a.z * b.z, sum.w + a.w * b.w};
}

VSM_DEVICE float sum_of(float a, float b) { return a + b; }
VSM_DEVICE float4 sum_of(float4 a, float4 b) { return add_scaled(a, 1, b); }

VSM_DEVICE void add_atomically(float* target, float change) { atomicAdd(target, change); }

}  // namespace vsm::cuda
