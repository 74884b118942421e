// From private copies of rows to changes, and from those to the table. See row_copies.h.
#pragma once

#include "cpu/kernels.h"
#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

// Turns each copy into its difference from the table's row, times that row's factor.
inline void to_changes(const CopiedRows& copied, const float* factors) {
  const int32_t stride = copied.stride;
  for (const RowCopy* copy = copied.first; copy < copied.last; ++copy) {
    const float* const before = copied.table + int64_t{copy->row} * stride;
    const float factor = factors[copy->row];
    float* const values = copy->values;
    if (stride == 1) *values = factor * (*values - *before);
    for (int i = 0; i + kLanes <= stride; i += kLanes) {
      store(values + i, factor * (load(values + i) - load(before + i)));
    }
  }
}

inline void add_changes(const CopiedRows& copied) {
  constexpr int kAhead = 4;
  const int32_t stride = copied.stride;
  for (const RowCopy* copy = copied.first; copy < copied.last; ++copy) {
    const RowCopy* const upcoming = copied.last - copy > kAhead ? copy + kAhead : copy;
    float* const target = copied.table + int64_t{copy->row} * stride;
    const float* const later = copied.table + int64_t{upcoming->row} * stride;
    const float* const values = copy->values;
    if (stride == 1) *target += *values;
    for (int i = 0; i + kLanes <= stride; i += kLanes) {
      __builtin_prefetch(later + i, /*for writing*/ 1);
      __builtin_prefetch(upcoming->values + i);
      store(target + i, load(target + i) + load(values + i));
    }
  }
}

}  // namespace vsm::VSM_LEVEL
