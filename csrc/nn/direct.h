// Hashed n-gram features. Feature f of row i gives output u the weight at starts[i][f] + u.
#pragma once

#include "nn/bags.h"

namespace vsm::nn {

constexpr int kDirectLine = 16;  // Weights that are marked as touched together.

struct DirectJob : Job {
  Bags bags;  // The outputs. Without items, they are 0 ... width - 1.
  const int32_t* starts;
  int64_t n_features;
};

struct ScoreDirect : DirectJob {
  const float* weights;
  float* scores;  // Added to.

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    float* const row = scores + i * bags.width;
    for (int64_t feature = 0; feature < n_features; ++feature) {
      const float* const own = weights + starts[i * n_features + feature];
      if (bags.items) {
        const Bag bag = bags[i];
        team.each_index(bag.size, [&](int64_t j) { row[j] += own[bag.items[j]]; });
      } else {
        team.each(bags.width, [&](auto at) { at.store(row, at.load(row) + at.load(own)); });
      }
    }
  }
};

// Its `work_per_row` must be 0, for one CPU thread: rows overlap anywhere, so none has an owner.
struct SpreadDirect : DirectJob {
  const float* score_gradients;
  float* gradient;
  bool* touched;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const float* const row = score_gradients + i * bags.width;
    for (int64_t feature = 0; feature < n_features; ++feature) {
      const int64_t start = starts[i * n_features + feature];
      if (bags.items) {
        const Bag bag = bags[i];
        team.each_index(bag.size, [&](int64_t j) {
          team.add(gradient + start + bag.items[j], row[j]);
          set_flag(&touched[(start + bag.items[j]) / kDirectLine]);
        });
      } else {
        team.each(bags.width, [&](auto at) { at.add(gradient + start, at.load(row)); });
        const int64_t first = start / kDirectLine, last = (start + bags.width - 1) / kDirectLine;
        team.each_index(last - first + 1, [&](int64_t line) { set_flag(&touched[first + line]); });
      }
    }
  }
};

}  // namespace vsm::nn
