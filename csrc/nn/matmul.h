// Matrix products. A GPU leaves them to cuBLAS.
#pragma once

#include "nn/job.h"

namespace vsm::nn {

// One of the strides is 1.
struct Matrix {
  const float* data;
  int64_t row_stride, column_stride;

  VSM_BODY Matrix from(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
};

// out = left right + bias, or with `adds`, out += left right. The bias may be missing.
struct Matmul {
  int64_t rows, depth, columns;
  Matrix left, right;
  const float* bias;
  float* out;
  int64_t out_stride;
  bool adds;
};

// sums += the sum of the rows of `values`.
struct AddColumnSums {
  int64_t rows, columns;
  const float* values;
  float* sums;
};

}  // namespace vsm::nn
