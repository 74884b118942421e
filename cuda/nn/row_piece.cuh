// Four floats of a row at a time. If `IsAligned`, the row is whole 16-byte pieces.
#pragma once

#include "cuda/warp.cuh"

namespace vsm::cuda {

constexpr int kPieceFloats = 4, kWarpFloats = kWarp * kPieceFloats;

template <typename... Pointers>
bool are_aligned(int64_t dim, Pointers... tables) {
  return dim % kPieceFloats == 0 &&
         (reinterpret_cast<uintptr_t>(tables) | ...) % sizeof(float4) == 0;
}

// Floats past the end of the row read as 0, and are not written.
template <bool IsAligned>
struct RowPiece {
  int column, dim;

  VSM_DEVICE float4 load(const float* row) const {
    if (column >= dim) return {};
    const float* const at = row + column;
    if constexpr (IsAligned) return *reinterpret_cast<const float4*>(at);
    return {at[0], has(1) ? at[1] : 0, has(2) ? at[2] : 0, has(3) ? at[3] : 0};
  }

  VSM_DEVICE void store(float* row, float4 value) const {
    if constexpr (IsAligned) {
      if (has(0)) *reinterpret_cast<float4*>(row + column) = value;
    } else {
      each_float(row, value, [](float* at, float part) { *at = part; });
    }
  }

  VSM_DEVICE void add_atomically(float* row, float4 value) const {
    if constexpr (IsAligned) {
      if (has(0)) cuda::add_atomically(reinterpret_cast<float4*>(row + column), value);
    } else {
      each_float(row, value, [](float* at, float part) { atomicAdd(at, part); });
    }
  }

 private:
  VSM_DEVICE bool has(int part) const { return column + part < dim; }

  template <typename Body>
  VSM_DEVICE void each_float(float* row, float4 value, const Body& body) const {
    if (has(0)) body(row + column, value.x);
    if (has(1)) body(row + column + 1, value.y);
    if (has(2)) body(row + column + 2, value.z);
    if (has(3)) body(row + column + 3, value.w);
  }
};

}  // namespace vsm::cuda
