// The kernels that each SIMD level provides.
#pragma once

#include <stdint.h>

#include "common/word2vec.h"
#include "nn/kernels.h"

namespace vsm {

// The context of a kept token is the kept tokens in [first, last], less itself.
struct Window {
  int32_t first;
  int32_t last;
};

// Private copies of a table's rows, each made when it is first asked for. See row_copies.h.
class RowCopies;
float* copy_of(RowCopies& copies, uint32_t row);

struct RowCopy {
  uint32_t row;
  float* values;
};

// Rows are whole cache lines, or single floats.
struct CopiedRows {
  const RowCopy *first, *last;
  float* table;
  int32_t stride;
};

// One thread's working memory, for a stretch of up to T tokens.
struct Word2VecScratch {
  uint32_t* words;        // T
  Window* windows;        // T
  uint32_t* noise;        // (T + kNoiseSpacing) * negatives
  int32_t* noise_places;  // negatives
  float* own_nodes;       // Stands in for the first `n_own_nodes` output rows.
  uint32_t n_own_nodes;
  float* rows;  // 2 * stride
  float* ring;  // ring_size * 2 * stride, with subwords: each row, then what it was when opened.
  int32_t ring_size;
  RowCopies *inputs, *outputs, *shifts;  // If they are given, the job's tables are only read.
};

// One thread's part of a job of nn/. The number of owners is a power of two.
struct Share {
  int64_t first, end;
  int owner = 0, n_owners = 1;
};

// `dense` and `product` have kWidth columns.
struct SparseProduct {
  static constexpr int kWidth = 64;

  const int64_t* offsets;
  const int32_t* columns;
  const float *values, *dense;
  float* product;
};

struct Kernels {
  void (*word2vec)(const Word2VecJob&, const Stretch&, const Word2VecScratch&, Tally&);
  void (*to_changes)(const CopiedRows&, const float* factors);
  void (*add_changes)(const CopiedRows&);
  void (*multiply_sparse)(const SparseProduct&, int64_t first_row, int64_t end_row);
  void (*widen)(const int16_t* halves, int64_t count, float* floats);
  nn::Kernels<Share> nn;
};

namespace baseline {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace avx512 {
extern const Kernels kKernels;
}

}  // namespace vsm
