// Each loss turns a row of scores into the loss's gradient, in place.
#pragma once

#include "common/random.h"
#include "nn/bags.h"

namespace vsm::nn {

// Softmax and cross-entropy in one. Row i is as long as bag i, and its answer is targets[i].
struct SoftmaxLoss : Job {
  Bags bags;          // Only the sizes are used.
  const float* bias;  // For each column, or missing.
  const int32_t* targets;
  float *scores, *losses;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    using Value = typename Team::Value;
    constexpr float kLowest = -3e38f;
    const int64_t size = bags.offsets ? bags[i].size : bags.width;
    float* const row = scores + i * bags.width;
    const float answer = row[targets[i]] + (bias ? bias[targets[i]] : 0);
    const auto score = [&](auto at) {
      return at.inside(bias ? at.load(row) + at.load(bias) : at.load(row), kLowest);
    };

    Value highest = Value{} + kLowest, total = {};
    team.each(size, [&](auto at) {
      const Value value = score(at);
      highest = value > highest ? value : highest;
    });
    const float top = team.max(highest);
    team.sync();  // Every member has read the answer's score before one overwrites it.
    team.each(size, [&](auto at) {
      const Value power = at.inside(team.exp(score(at) - top), 0);
      at.store(row, power);
      total += power;
    });
    const float sum = team.sum(total), share = 1 / sum;
    team.each(size, [&](auto at) { at.store(row, share * at.load(row)); });
    team.sync();
    team.once([&] {
      row[targets[i]] -= 1;
      losses[i] = team.log(sum) + (top - answer);
    });
  }
};

// A binary decision for each item, whose sign is +1 for yes and -1 for no. `signs` goes with the
// items of a ragged array, as for a tree, and with the columns of a matrix, as for NCE.
struct LogisticLoss : Job {
  Bags bags;
  const float* signs;
  float *scores, *losses;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    using Value = typename Team::Value;
    const Bag bag = bags[i];
    const float* const bag_signs = signs + (bags.offsets ? bag.items - bags.items : 0);
    float* const row = scores + i * bags.width;
    Value total = {};
    team.each(bag.size, [&](auto at) {
      const Value sign = at.load(bag_signs), margin = sign * at.load(row);
      const Value small = team.exp(-magnitude(margin));
      total += at.inside(team.log1p(small) - (margin < 0.0f ? margin : Value{}), 0);
      at.store(row, -sign * (margin < 0.0f ? Value{} + 1.0f : small) / (1.0f + small));
    });
    const float loss = team.sum(total);
    team.once([&] { losses[i] = loss; });
  }
};

// NCE's candidates: row i is targets[i], and then draws from the alias table.
struct DrawNoise : Job {
  const AliasSlot* table;
  uint32_t n_words;
  uint64_t key;
  const int32_t* targets;
  int64_t width;
  int32_t* candidates;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    team.each_index(width, [&](int64_t j) {
      const int64_t place = i * width + j;
      candidates[place] = j ? draw_alias(table, n_words, random_bits(key, place)) : targets[i];
    });
  }
};

}  // namespace vsm::nn
