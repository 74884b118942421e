// The bilingual model's composition and loss (Hermann and Blunsom 2014).
#pragma once

#include "nn/bags.h"

namespace vsm::nn {

struct PairsJob : Job {
  Bags bags;
  int64_t dim;
  const float* table;

  // tanh(x[j - 1] + x[j]), where x[-1] is zero.
  template <typename Team, typename At>
  VSM_BODY typename Team::Value pair(const Team& team, const At& at, const Bag& bag, int j) const {
    const typename Team::Value own = at.load(table + bag.items[j] * dim);
    return tanh(team, j ? own + at.load(table + bag.items[j - 1] * dim) : own);
  }
};

// sums[i] = the sum of the pairs of bag i.
struct SumPairs : PairsJob {
  float* sums;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const Bag bag = bags[i];
    team.each(dim, [&](auto at) {
      typename Team::Value sum = {};
      for (int j = 0; j < bag.size; ++j) sum += pair(team, at, bag, j);
      at.store(sums + i * dim, sum);
    });
  }
};

// Adds the table's gradient, and marks its rows. The pairs are computed again, not kept.
struct SpreadPairs : PairsJob {
  static constexpr bool kScatters = true;

  const float* from_sums;
  float* to_table;
  bool* touched;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const Bag bag = bags[i];
    team.each(dim, [&](auto at) {
      const typename Team::Value gradient = at.load(from_sums + i * dim);
      typename Team::Value later = {};
      for (int j = bag.size - 1; j >= 0; --j) {
        const typename Team::Value value = pair(team, at, bag, j), slope = 1.0f - value * value;
        if (team.owns(bag.items[j]))
          at.add(to_table + bag.items[j] * dim, gradient * (slope + later));
        later = slope;
      }
    });
    team.once([&] {
      for (int j = 0; j < bag.size; ++j) {
        if (team.owns(bag.items[j])) set_flag(&touched[bag.items[j]]);
      }
    });
  }
};

// Row i of `left` should be nearer to row i of `right` than to other rows, by a margin in squared
// distance. The others are spread evenly over the batch. It adds to all three results.
struct MarginLoss : Job {
  static constexpr bool kScatters = true;

  int64_t dim, n_noise;  // There are fewer noise rows than rows.
  float margin;
  const float *left, *right;
  float *to_left, *to_right, *losses;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const float own = distance(team, i, i);
    float loss = 0, n_violated = 0;
    // The noise rows are (i + j * rows / parts) % rows, found without dividing.
    const int64_t parts = n_noise + 1, step = rows / parts, extra = rows % parts;
    for (int64_t j = 1, noise = i, owed = 0; j <= n_noise; ++j) {
      const bool carries = (owed += extra) >= parts;
      owed -= carries ? parts : 0, noise += step + carries;
      noise -= noise >= rows ? rows : 0;
      const float violation = margin + own - distance(team, i, noise);
      if (violation <= 0) continue;
      loss += violation, ++n_violated;
      pull(team, i, noise, -2.0f);
    }
    if (n_violated > 0) pull(team, i, i, 2 * n_violated);
    if (team.owns(i)) team.once([&] { losses[i] += loss; });
  }

  template <typename Team>
  VSM_BODY float distance(const Team& team, int64_t i, int64_t j) const {
    typename Team::Value squares = {};
    team.each(dim, [&](auto at) {
      const typename Team::Value gap = at.load(left + i * dim) - at.load(right + j * dim);
      squares += gap * gap;
    });
    return team.sum(squares);
  }

  template <typename Team>
  VSM_BODY void pull(const Team& team, int64_t i, int64_t j, float strength) const {
    const bool owns_left = team.owns(i), owns_right = team.owns(j);
    team.each(dim, [&](auto at) {
      const auto step = strength * (at.load(left + i * dim) - at.load(right + j * dim));
      if (owns_left) at.add(to_left + i * dim, step);
      if (owns_right) at.add(to_right + j * dim, -step);
    });
  }
};

}  // namespace vsm::nn
