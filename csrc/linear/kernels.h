// The loops of a linear classifier that are compiled for each SIMD level.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace vsm::linear {

enum class Loss { kSoftmax, kHierarchical, kNegativeSampling, kOneVsAll };

// Vectors that the kernels multiply or change start at a cache line, and fill whole ones.
constexpr int32_t padded(int64_t n_floats) { return (n_floats + 15) / 16 * 16; }

// Rows of float32 that are only read. In a mapped file they need not be aligned at all.
struct Table {
  const char* data;
  int64_t row_bytes;
  int32_t dim;
};

// A table as one thread trains it. An id below `n_hot` is a row of the thread's own. Any other is
// n_hot more than a row of `shared`.
struct TrainedRows {
  float* shared;
  float* hot;
  uint32_t n_hot;
  int32_t stride;
};

// One text: the mean of the rows `inputs` should give each of the rows `outputs` its target.
struct Example {
  const uint32_t* inputs;
  size_t n_inputs;
  size_t n_upcoming;         // Inputs of later examples that follow these, for the prefetcher.
  const float* input_rates;  // If not null, a factor of `input_rate` for each input.
  const uint32_t* outputs;
  const float* targets;  // Padded with zeros.
  size_t n_outputs;
  bool is_softmax;            // Otherwise each output is a logistic regression of its own.
  float score_scale, margin;  // The loss is of score_scale * score - margin * target.
  float input_rate, output_rate;
  bool is_normalized;  // Whether `output_rate` is divided by 1 + the squared norm of the mean.
};

struct Kernels {
  // Writes the sum of the rows `ids` to the table.dim floats of `sum`.
  void (*sum_rows)(const Table& table, const uint32_t* ids, size_t count, float* sum);
  // The product of `vector` with each of `count` rows. All are padded, and so is `products`.
  void (*multiply)(const float* rows, size_t count, int32_t stride, const float* vector,
                   float* products);
  // One step of descent, which returns the loss. `scratch` has room for twice the stride, and for
  // the outputs, padded.
  float (*train)(const TrainedRows& input, const TrainedRows& output, const Example& example,
                 float* scratch);
};

// Throws std::invalid_argument unless the processor runs that level.
const Kernels& kernels_for(const char* level);

}  // namespace vsm::linear

namespace vsm::baseline {
extern const linear::Kernels kLinearKernels;
}
namespace vsm::avx2 {
extern const linear::Kernels kLinearKernels;
}
namespace vsm::avx512 {
extern const linear::Kernels kLinearKernels;
}
