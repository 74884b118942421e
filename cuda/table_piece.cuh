// A lane's part of a table whose rows have at most 32 float4 pieces: piece i belongs to lane i.
#pragma once

#include "cuda/warp.cuh"

namespace vsm::cuda {

constexpr int kMostRingDim = 4 * kWarp;

class TablePiece {
 public:
  // A lane past the row's end points at the last piece: loading it costs less than a branch.
  VSM_DEVICE TablePiece(float* table, int dim, int stride)
      : first_(held(reinterpret_cast<char*>(table) +
                    min(lane(), row_pieces(dim) - 1) * sizeof(float4))),
        row_bytes_(stride * sizeof(float)) {}

  // Left to itself, the compiler widens both factors first, and multiplies 64 bits by 64.
  VSM_DEVICE float4* in_row(uint32_t row) const {
#ifdef __CUDACC__
    float4* piece;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(piece) : "r"(row), "r"(row_bytes_), "l"(first_));
    __builtin_assume(__isGlobal(piece));
    return piece;
#else
    return reinterpret_cast<float4*>(first_ + uint64_t{row} * row_bytes_);
#endif
  }

 private:
  char* first_;
  uint32_t row_bytes_;
};

}  // namespace vsm::cuda
