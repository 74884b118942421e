// Dot products of float32 queries with float16 rows, which are widened in registers.
#pragma once

#include "cpu/halves.h"
#include "cpu/kernels.h"

namespace vsm::VSM_LEVEL {

class HalfMultiplier {
 public:
  VSM_INLINE HalfMultiplier(const HalfProducts& job, float* scratch)
      : job_(job), width_((job.dim + kLanes - 1) / kLanes * kLanes), queries_(scratch) {
    for (int64_t query = 0; query < job.n_queries; ++query) prepare(query);
  }

  // A block of rows stays in the first-level cache while all the queries pass over it.
  VSM_INLINE void multiply(int64_t first_row, int64_t end_row) const {
    const int64_t block = (kBlockHalves / job_.dim / kFloatsPerLine + 1) * kFloatsPerLine;
    for (int64_t start = first_row; start < end_row; start += block) {
      multiply_block<kMostQueries>(0, start, end_row - start < block ? end_row : start + block);
    }
  }

 private:
  static constexpr int kRows = 4;
  static constexpr int kMostQueries = kRegisters == 32 ? 4 : 2;
  static constexpr int64_t kBlockHalves = 8192;
  static constexpr int64_t kHalvesPerLine = 32;
  static constexpr int64_t kHalvesAhead = 2048;  // How early memory is prefetched.

  // The queries and the products share kHalfScale, which would overflow either alone.
  static constexpr float kQueryScale = kHalfScale == 1 ? 1 : 0x1p80f;
  static constexpr float kProductScale = kHalfScale / kQueryScale;

  // A row's last vector is read back from its end, so it may overlap the one before. The query has
  // zeros there.
  VSM_INLINE void prepare(int64_t query) const {
    const float* const from = job_.queries + query * job_.dim;
    float* const to = queries_ + query * width_;
    const int64_t last = width_ - kLanes;
    const int64_t overlap = width_ - job_.dim;
    for (int64_t i = 0; i < last; ++i) to[i] = kQueryScale * from[i];
    for (int64_t i = 0; i < overlap; ++i) to[last + i] = 0;
    for (int64_t i = last; i < job_.dim; ++i) to[i + overlap] = kQueryScale * from[i];
  }

  // For the queries from `query` on.
  template <int Queries>
  VSM_INLINE void multiply_block(int64_t query, int64_t first_row, int64_t end_row) const {
    for (; query + Queries <= job_.n_queries; query += Queries) {
      int64_t row = first_row;
      for (; row + kRows <= end_row; row += kRows) {
        if (query == 0) prefetch_after(row);
        multiply_tile<Queries, kRows>(query, row);
      }
      for (; row < end_row; ++row) multiply_tile<Queries, 1>(query, row);
    }
    if constexpr (Queries > 1) multiply_block<Queries - 1>(query, first_row, end_row);
  }

  VSM_INLINE void prefetch_after(int64_t row) const {
    const int64_t count = kRows * job_.dim;
    const int64_t start = row * job_.dim + count + kHalvesAhead;
    if (start + count > job_.n_rows * job_.dim) return;
    for (int64_t i = 0; i < count; i += kHalvesPerLine) __builtin_prefetch(job_.rows + start + i);
  }

  template <int Queries, int Rows>
  VSM_INLINE void multiply_tile(int64_t query, int64_t row) const {
    constexpr int kSums = (Queries * kRows + kLanes - 1) / kLanes * kLanes;
    Floats sums[kSums] = {};
    const float* const queries = queries_ + query * width_;
    const int16_t* const rows = job_.rows + row * job_.dim;
    const auto add = [&](int64_t query_column, int64_t row_column) VSM_INLINE_LAMBDA {
      Floats values[Rows];
      VSM_UNROLL for (int r = 0; r < Rows; ++r) {
        values[r] = load_halves(rows + r * job_.dim + row_column);
      }
      VSM_UNROLL for (int q = 0; q < Queries; ++q) {
        const Floats weights = load_once(queries + q * width_ + query_column);
        VSM_UNROLL for (int r = 0; r < Rows; ++r) sums[q * kRows + r] += weights * values[r];
      }
    };
    add(width_ - kLanes, job_.dim - kLanes);
    for (int64_t column = 0; column < width_ - kLanes; column += kLanes) add(column, column);

    float products[kSums];
    VSM_UNROLL for (int i = 0; i < kSums; i += kLanes) {
      store(products + i, sum_each(sums + i) * kProductScale);
    }
    VSM_UNROLL for (int q = 0; q < Queries; ++q) {
      float* const to = job_.products + (query + q) * job_.n_rows + row;
      __builtin_memcpy(to, products + q * kRows, Rows * sizeof(float));
    }
  }

  const HalfProducts job_;
  const int64_t width_;  // Of a prepared query: the dimension, in whole vectors.
  float* const queries_;
};

inline void multiply_halves(const HalfProducts& job, int64_t first_row, int64_t end_row,
                            float* scratch) {
  HalfMultiplier(job, scratch).multiply(first_row, end_row);
}

}  // namespace vsm::VSM_LEVEL
