// The kernels that each SIMD level provides.
#pragma once

#include <stdint.h>

#include "common/word2vec.h"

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

// A table of weights as one thread sees it.
struct ThreadTable {
  float* shared;
  int32_t stride;
  float* hot = nullptr;  // Stands in for the first `n_hot` rows. See hot_rows.h.
  uint32_t n_hot = 0;
  RowCopies* copies = nullptr;  // If given, `shared` is only read.
};

struct ThreadTables {
  ThreadTable input;
  ThreadTable output;
  ThreadTable shift;
};

// One thread's working memory, for a stretch of up to T tokens.
struct Word2VecScratch {
  int32_t* radii;         // T
  uint32_t* words;        // T
  Window* windows;        // T
  Tags* tags;             // T, for documents.
  float** input_rows;     // T
  float** target_rows;    // T
  uint32_t* noise;        // (T + kNoiseSpacing) * negatives
  float** noise_rows;     // As many as `noise`.
  int32_t* noise_places;  // negatives, and then kStepOutputs zeros.
  float* rows;            // 4 * combined_stride
  float* ring;            // 2 * ring_size * stride, with subwords.
  int32_t ring_size;
};

// One yes-or-no decision in the prediction of a document's word.
struct DocumentDecision {
  const float* output;
  const float* context;  // What the words around add to the input, if they are inputs.
  float score_weight;    // Of the document's vector in the input.
  float change_weight;   // Its share of the input's change.
  float shift;
  bool positive;
};

// One thread's working memory for inferring the vector of a document of up to T tokens.
struct InferenceScratch {
  static constexpr int kWordsAtOnce = 32;

  uint32_t* words;              // T
  int32_t* radii;               // T
  DocumentDecision* decisions;  // kWordsAtOnce times the most that a word has.
  float* contexts;              // kWordsAtOnce * combined_stride
};

// An epoch of fitting `vector` to a document's known words, with every table held fixed.
struct InferenceEpoch {
  const uint32_t* words;
  int64_t n_words;
  bool subsamples;
  uint64_t key;
  float rate;
  float* vector;  // A padded row.
};

// `dense` and `product` have kWidth columns.
struct SparseProduct {
  static constexpr int kWidth = 64;

  const int64_t* offsets;
  const int32_t* columns;
  const float *values, *dense;
  float* product;
};

// products = queries @ rows.T, with rows in float16. Queries' numbers must be below 2^40.
struct HalfProducts {
  static constexpr int kLeastDim = 16;  // The widest vector.

  const float* queries;
  const int16_t* rows;
  float* products;
  int64_t n_queries;
  int64_t n_rows;
  int64_t dim;
};

struct Kernels {
  void (*word2vec)(const Word2VecJob&, const Stretch&, const ThreadTables&, const Word2VecScratch&,
                   Tally&);
  void (*infer_document)(const Word2VecJob&, const InferenceEpoch&, const InferenceScratch&);
  void (*to_changes)(const CopiedRows&, const float* factors);
  void (*add_changes)(const CopiedRows&);
  void (*multiply_sparse)(const SparseProduct&, int64_t first_row, int64_t end_row);
  void (*widen)(const int16_t* halves, int64_t count, float* floats);
  // `scratch` has n_queries * (dim + kLeastDim) floats.
  void (*multiply_halves)(const HalfProducts&, int64_t first_row, int64_t end_row, float* scratch);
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
