// Fetching rows that will be needed soon.
#pragma once

#include "cpu/row_tiles.h"

namespace vsm::VSM_LEVEL {

VSM_INLINE void prefetch_row(const float* row, int64_t width) {
  for (int64_t column = 0; column < width; column += kFloatsPerLine) {
    __builtin_prefetch(row + column, /*for writing*/ 1);
  }
}

// Some cores track only about a dozen misses, and prefetching a window's rows in one burst stalls
// them. The rows in this queue are fetched a few cache lines at a time, between arithmetic.
class PrefetchQueue {
 public:
  static constexpr int kCapacity = 48;

  VSM_INLINE void clear() { count_ = 0; }

  VSM_INLINE void push(const float* row) {
    if (count_ < kCapacity) rows_[count_++] = row;
  }

  // Fetches, of every row, the lines that start in the `Vectors` vectors from `column` on.
  template <int Vectors>
  VSM_INLINE void fetch(int64_t column) const {
    static_assert(Vectors == 1 || Vectors * kLanes <= kFloatsPerLine || kLanes == kFloatsPerLine);
    if (kLanes < kFloatsPerLine && column % kFloatsPerLine != 0) return;
    if (count_ == kUsualCount) {
      VSM_UNROLL for (int i = 0; i < kUsualCount; ++i)
          prefetch_row(tile_at(rows_[i], column), Vectors * kLanes);
    } else {
      for (int i = 0; i < count_; ++i) prefetch_row(tile_at(rows_[i], column), Vectors * kLanes);
    }
  }

  VSM_INLINE void fetch_all(int64_t width) const {
    for (int i = 0; i < count_; ++i) prefetch_row(rows_[i], width);
  }

 private:
  static constexpr int kUsualCount = 3;  // An input, a target and a noise word.

  const float* rows_[kCapacity];
  int count_ = 0;
};

}  // namespace vsm::VSM_LEVEL
