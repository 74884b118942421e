// Output layers that score, take the loss and spread its gradient in one job.
//
// A unit is a word, a class or a tree's node. For example i, unit u scores
// hidden[i] . table[u] + bias[u], plus any direct features.
#pragma once

#include "nn/bags.h"

namespace vsm::nn {

constexpr int kBiasLine = 16;  // Biases that are marked as touched together.

struct OutputJob {
  int64_t rows, dim, n_units, width;
  const float *hidden, *table, *bias;

  // Working space of rows x width. With `has_direct` it comes with the direct features' scores, and
  // in training is left with their gradient.
  float* scores;
  bool has_direct;
  float* losses;

  // Missing out of training. The parameters' gradients are added to.
  float *to_hidden, *table_gradient, *bias_gradient;
  bool* touched;
  bool* bias_touched;  // Missing too if the bias is a dense parameter.

  VSM_EITHER bool is_training() const { return bias_gradient != nullptr; }

  VSM_BODY void mark(int64_t unit) const {
    set_flag(touched + unit);
    if (bias_touched) set_flag(bias_touched + unit / kBiasLine);
  }
};

// A softmax over all the units. It sets `losses` and `to_hidden`.
struct SoftmaxOutput : OutputJob {
  const int32_t* targets;
};

// A binary decision for each unit of a bag, with signs as in LogisticLoss. It sets `losses` and
// `to_hidden`.
struct LogisticOutput : OutputJob {
  Bags bags;
  const float* signs;
};

// Many examples choose each of a few ragged bags, so their scores are a matrix product. It adds to
// `losses` and `to_hidden`.
struct GroupedOutput : OutputJob {
  Bags bags;
  int64_t n_bags;
};

// A softmax within each bag. No unit is in two bags, and word w is item places[w] of its own.
struct ClassOutput : GroupedOutput {
  const int32_t *targets, *places;
};

// Every unit of a bag is a decision whose answer is no. One that is there twice counts twice.
struct NoiseOutput : GroupedOutput {};

}  // namespace vsm::nn
