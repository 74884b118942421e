// A sparse matrix times a narrow dense one, whose rows fit in registers and whole in the cache.
#pragma once

#include "cpu/kernels.h"
#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

inline void multiply_sparse(const SparseProduct& job, int64_t first_row, int64_t end_row) {
  constexpr int kVectors = SparseProduct::kWidth / kLanes, kAhead = 8;
  const int64_t last = job.offsets[end_row] - 1;
  for (int64_t row = first_row; row < end_row; ++row) {
    Floats sums[kVectors] = {};
    for (int64_t at = job.offsets[row]; at < job.offsets[row + 1]; ++at) {
      const int64_t coming = job.columns[at + kAhead < last ? at + kAhead : last];
      VSM_UNROLL for (int i = 0; i < SparseProduct::kWidth; i += kFloatsPerLine) {
        __builtin_prefetch(job.dense + coming * SparseProduct::kWidth + i);
      }
      const float* const from = job.dense + int64_t{job.columns[at]} * SparseProduct::kWidth;
      VSM_UNROLL for (int i = 0; i < kVectors; ++i) sums[i] +=
          job.values[at] * load(from + i * kLanes);
    }
    float* const to = job.product + row * SparseProduct::kWidth;
    VSM_UNROLL for (int i = 0; i < kVectors; ++i) store(to + i * kLanes, sums[i]);
  }
}

}  // namespace vsm::VSM_LEVEL
