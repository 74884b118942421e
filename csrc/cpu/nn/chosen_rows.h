// Matrix products on one thread whose rows are chosen from tables, and are read where they lie.
//
// As in matmul.h, a row of a result does not depend on the other rows.
#pragma once

#include "cpu/simd.h"

namespace vsm::VSM_LEVEL {

// Without `numbers`, they are the first `count` rows.
template <typename Float>
struct ChosenRows {
  Float* data;
  int64_t stride;
  const int32_t* numbers;
  int64_t count;

  VSM_INLINE Float* operator[](int64_t i) const {
    return data + (numbers ? numbers[i] : i) * stride;
  }
};

constexpr int64_t whole_lines(int64_t n_floats) {
  return (n_floats + kFloatsPerLine - 1) / kFloatsPerLine * kFloatsPerLine;
}

// out[i][j] = left[i] . right[j]. A row of `out` must have room for whole_lines(right.count).
void dot_rows(const ChosenRows<const float>& left, const ChosenRows<const float>& right,
              int64_t dim, float* out, int64_t out_stride);

// out[i] += the sum over j of weights[i][j * step] * terms[j]. A row may be in `out` twice.
void add_weighted_rows(const ChosenRows<float>& out, const ChosenRows<const float>& weights,
                       int64_t step, const ChosenRows<const float>& terms, int64_t dim);

}  // namespace vsm::VSM_LEVEL
