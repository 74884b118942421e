// k-max pooling that keeps the order, fused with the bias and the non-linearity after it.
//
// Sentence i's inputs are rows input_offsets[i] to input_offsets[i + 1] of a matrix, and its k
// outputs likewise. Each channel chooses for itself. Of equal values the earlier is kept, and a
// sentence with fewer than k inputs is filled up with zeros.
#pragma once

#include "nn/activation.h"

namespace vsm::nn {

constexpr int32_t kLowestKey = -0x7FFFFFFF - 1;

// Integers in the floats' order. Even NaN has its place, so exactly k are always chosen.
template <typename Team, typename Value>
VSM_BODY auto key_of(const Team& team, Value value) {
  const auto bits = team.bits_of(value + 0.0f);  // -0 becomes 0.
  return bits ^ ((bits >> 31) & 0x7FFFFFFF);
}

// The k-th highest key is the highest that at least k reach. This finds it in linear time, a bit at
// a time from the top.
template <typename Integers, typename CountReaching>
VSM_BODY Integers kth_by_bisection(int32_t k, const CountReaching& count_reaching) {
  Integers best = Integers{} + kLowestKey;
  for (int bit = 31; bit >= 0; --bit) {
    const Integers candidate = best ^ (1 << bit);
    best = count_reaching(candidate) >= k ? candidate : best;
  }
  return best;
}

struct PoolingJob {
  int64_t channels, n_sentences;
  const int64_t *input_offsets, *output_offsets;
  Activation activation;

  VSM_BODY int32_t n_inputs(int64_t i) const { return input_offsets[i + 1] - input_offsets[i]; }
  VSM_BODY int32_t n_outputs(int64_t i) const { return output_offsets[i + 1] - output_offsets[i]; }
};

struct PoolForward : PoolingJob {
  const float *inputs, *bias;
  int32_t* chosen;  // For each output, its input's place in the sentence, or -1.
  float* outputs;
};

// Writes the inputs' gradient, and adds to that of the bias, which may be missing.
struct PoolBackward : PoolingJob {
  const float* outputs;
  const int32_t* chosen;
  const float* gradient;
  float *to_inputs, *to_bias;
};

}  // namespace vsm::nn
