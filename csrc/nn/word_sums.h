// Texts as weighted sums of their words' vectors.
#pragma once

#include "nn/bags.h"
#include "nn/matching.h"

namespace vsm::nn {

// Multiplies each marked row by the exponential of its log weight.
struct WeighMarkedRows : Job {
  int64_t dim;
  float* table;
  const bool* marks;
  const float* log_weights;

  template <typename Team>
  VSM_BODY void weigh(int64_t i, float* row, const Team& team) const {
    const typename Team::Value weight = team.exp(typename Team::Value{} + log_weights[i]);
    team.each(dim, [&](auto at) { at.store(row, weight * at.load(row)); });
  }

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    if (marks[i]) weigh(i, table + i * dim, team);
  }
};

// The backward pass, in place. `table` has been weighed already.
struct WeighMarkedGradient : WeighMarkedRows {
  float *gradient, *to_log_weights;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    if (!marks[i]) return;
    float* const row = gradient + i * dim;
    typename Team::Value products = {};
    team.each(dim, [&](auto at) { products += at.load(row) * at.load(table + i * dim); });
    const float sum = team.sum(products);
    team.once([&] { to_log_weights[i] += sum; });
    weigh(i, row, team);
  }
};

// sums[i] = the sum of the rows of bag i, scaled to length 1 if `normalizes`. Items from `n_words`
// on are rows of `unseen`: words that only this batch has.
struct SumWords : Job {
  Bags bags;
  int64_t dim, n_words;
  const float *table, *unseen;
  bool normalizes;
  float* sums;

  VSM_BODY const float* row_of(int64_t item) const {
    return item < n_words ? table + item * dim : unseen + (item - n_words) * dim;
  }

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const Bag bag = bags[i];
    float* const sum = sums + i * dim;
    team.each(dim, [&](auto at) { at.store(sum, typename Team::Value{}); });
    for (int j = 0; j < bag.size; ++j) {
      if (j + 2 < bag.size) team.prefetch(row_of(bag.items[j + 2]), dim);
      const float* const row = row_of(bag.items[j]);
      team.each(dim, [&](auto at) { at.store(sum, at.load(sum) + at.load(row)); });
    }
    if (normalizes) scale_to_unit(sum, dim, sum, team);
  }
};

}  // namespace vsm::nn
