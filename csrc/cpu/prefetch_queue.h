// Rows that will be needed soon, fetched a few cache lines at a time between arithmetic.
#pragma once

#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

// A core tracks only about a dozen misses, so prefetching a window's rows in one burst stalls it.
class PrefetchQueue {
 public:
  static constexpr int kCapacity = 48;

  VSM_INLINE void clear() { count_ = 0; }

  VSM_INLINE void push(const float* row) {
    if (count_ < kCapacity) rows_[count_++] = row;
  }

  // Fetches the line that starts at `column`, if one does, of every row.
  VSM_INLINE void fetch(int column) const {
    if (column % kFloatsPerLine != 0) return;
    for (int i = 0; i < count_; ++i) __builtin_prefetch(rows_[i] + column, /*for writing*/ 1);
  }

 private:
  const float* rows_[kCapacity];
  int count_ = 0;
};

}  // namespace vsm::VSM_LEVEL
