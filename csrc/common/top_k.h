// What a top-k kernel is given: it merges one block of scores into each query's best so far.
#pragma once

#include <stdint.h>

namespace vsm {

struct TopKJob {
  const float* scores;  // n_queries x n_columns. NaN is never chosen.
  const float* scales;  // Multiplies each column.
  int64_t n_queries;
  int64_t n_columns;
  int64_t first_row;  // The row that column 0 stands for. Blocks come in order of rows.

  // n_queries x k, best first, and the lower row first among equals. Empty places hold -infinity.
  float* best_scores;
  int64_t* best_rows;
  int64_t k;
};

}  // namespace vsm
