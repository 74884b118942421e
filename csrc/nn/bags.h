// Products with a few chosen rows of a table: embeddings, morphemes, noise words, the words of a
// class, and the nodes of a path.
#pragma once

#include "nn/job.h"

namespace vsm::nn {

struct Bag {
  const int32_t* items;
  int32_t size;
};

// Bag i is list number chosen[i] of a ragged array or, without offsets, row i of a matrix.
// Numbers that go with the items are in a matrix of `width` columns, whose spare ones are not used.
struct Bags {
  const int32_t* items;
  const int64_t* offsets;
  const int32_t* chosen;
  int64_t width;

  VSM_BODY Bag operator[](int64_t i) const {
    if (!offsets) return {items + i * width, static_cast<int32_t>(width)};
    const int64_t* const range = offsets + chosen[i];
    return {items + range[0], static_cast<int32_t>(range[1] - range[0])};
  }
};

// scores[i][j] = inputs[i] . table[item] + bias[item], for item j of bag i.
struct ScoreRows : Job {
  Bags bags;
  int64_t dim;
  const float *table, *bias, *inputs;
  float* scores;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const Bag bag = bags[i];
    for (int j = 0; j < bag.size; ++j) {
      if (j + kAhead < bag.size) team.prefetch(table + bag.items[j + kAhead] * dim, dim);
      const float* const row = table + bag.items[j] * dim;
      typename Team::Value products = {};
      team.each(dim, [&](auto at) { products += at.load(row) * at.load(inputs + i * dim); });
      const float score = team.sum(products) + bias[bag.items[j]];
      team.once([&] { scores[i * bags.width + j] = score; });
    }
  }
};

// sums[i] = the sum of weights[i][j] * table[item]. Without weights, each is 1.
struct SumRows : Job {
  Bags bags;
  int64_t dim;
  const float *table, *weights;
  float* sums;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    constexpr int kTile = 8;  // Rows that are read side by side.
    const Bag bag = bags[i];
    for (int first = 0; first == 0 || first < bag.size; first += kTile) {
      const int end = first + kTile < bag.size ? first + kTile : bag.size;
      team.each(dim, [&](auto at) {
        typename Team::Value sum = {};
        for (int j = first; j < end; ++j) {
          const float weight = weights ? weights[i * bags.width + j] : 1.0f;
          sum += weight * at.load(table + bag.items[j] * dim);
        }
        at.store(sums + i * dim, first ? sum + at.load(sums + i * dim) : sum);
      });
    }
  }
};

// table[item] += weights[i][j] * sources[i], bias[item] += weights[i][j], and touched[item] = true.
// The weights and the bias may be missing. With a `dim` of 0 it only marks rows.
struct SpreadRows : Job {
  static constexpr bool kScatters = true;

  Bags bags;
  int64_t dim;
  const float *sources, *weights;
  float *table, *bias;
  bool* touched;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const Bag bag = bags[i];
    for (int j = 0; j < bag.size; ++j) {
      const int64_t item = bag.items[j];
      if (j + kAhead < bag.size && team.owns(bag.items[j + kAhead])) {
        team.prefetch(table + bag.items[j + kAhead] * dim, dim);
      }
      if (!team.owns(item)) continue;
      const float weight = weights ? weights[i * bags.width + j] : 1.0f;
      float* const row = table + item * dim;
      team.each(dim, [&](auto at) { at.add(row, weight * at.load(sources + i * dim)); });
      team.once([&] {
        if (bias) team.add(bias + item, weight);
        set_flag(&touched[item]);
      });
    }
  }
};

}  // namespace vsm::nn
