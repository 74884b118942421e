// The two ends of a sentence classifier: words in, and classes out.
#pragma once

#include "common/random.h"
#include "nn/bags.h"
#include "nn/sentences.h"

namespace vsm::nn {

// The vector of each token of a batch, whose sentence i is the run of `corpus` from starts[i].
// The table's last row is the unknown word, and higher ids are rows of `others`.
struct LookUpWords : Job {
  Sentences sentences;
  const int64_t* starts;
  const int32_t* corpus;
  int64_t dim;
  int32_t unknown;
  const float *table, *others;
  const float* drop_chances;  // Of becoming unknown, for each row of the table, or missing.
  uint64_t key;
  int32_t* learned_ids;  // Each token's row of the table, or -1.
  float* vectors;

  template <typename Team>
  VSM_BODY void run(int64_t token, const Team& team) const {
    const int64_t sentence = sentences.of_row(token);
    int32_t id = corpus[starts[sentence] + token - sentences.offsets[sentence]];
    if (drop_chances) {
      const float draw = static_cast<int32_t>(random_bits(key, token) >> 40) * 0x1p-24f;
      if (draw < drop_chances[id < unknown ? id : unknown]) id = unknown;
    }
    const float* const row = id <= unknown ? table + id * dim : others + (id - unknown - 1) * dim;
    team.each(dim, [&](auto at) { at.store(vectors + token * dim, at.load(row)); });
    team.once([&] { learned_ids[token] = id <= unknown ? id : -1; });
  }
};

// Adds the bias to each row of scores, and turns it into the gradient of its weighted loss. That is
// a softmax's cross-entropy or, with several labels, the sum of a binary one for each class.
struct ClassLoss : Job {
  Bags targets;  // Each ascends.
  bool is_multilabel;
  int64_t n_classes;
  const float* class_weights;  // A row has the mean of its targets', or 1 if it has none.
  const float* bias;
  float *scores, *losses;
  float* to_bias;  // Missing, or added to.

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const Bag bag = targets[i];
    float* const row = scores + i * n_classes;
    float total = 0;
    for (int j = 0; j < bag.size; ++j) total += class_weights[bag.items[j]];
    const float weight = bag.size ? total / bag.size : 1;
    team.each(n_classes, [&](auto at) { at.store(row, at.load(row) + at.load(bias)); });
    const float loss = is_multilabel ? binary(row, bag, team) : softmax(row, bag.items[0], team);
    team.each(n_classes, [&](auto at) {
      const auto gradient = weight * at.load(row);
      at.store(row, gradient);
      if (to_bias) at.add(to_bias, gradient);
    });
    team.once([&] { losses[i] = weight * loss; });
  }

 private:
  template <typename Team>
  VSM_BODY float softmax(float* row, int32_t target, const Team& team) const {
    using Value = typename Team::Value;
    constexpr float kLowest = -3e38f;
    team.sync();
    const float answer = row[target];
    Value highest = Value{} + kLowest, total = {};
    team.each(n_classes, [&](auto at) {
      const Value value = at.inside(at.load(row), kLowest);
      highest = value > highest ? value : highest;
    });
    const float top = team.max(highest);
    const auto power = [&](auto at) { return team.exp(at.inside(at.load(row) - top, 0)); };
    team.each(n_classes, [&](auto at) { total += at.inside(power(at), 0); });
    const float sum = team.sum(total);
    team.sync();  // Every member has read the answer's score before one overwrites it.
    team.each(n_classes, [&](auto at) {
      const auto is_target = at.places() == static_cast<uint32_t>(target);
      at.store(row, power(at) / sum - (is_target ? Value{} + 1.0f : Value{}));
    });
    return team.log(sum) + (top - answer);
  }

  // A target's loss is that of any other class, at the opposite score.
  template <typename Team>
  VSM_BODY float binary(float* row, const Bag& bag, const Team& team) const {
    using Value = typename Team::Value;
    Value total = {};
    negate(row, bag, team);
    team.each(n_classes, [&](auto at) {
      const Value score = at.load(row), small = team.exp(-magnitude(score));
      total += at.inside(team.log1p(small) + (score < 0.0f ? Value{} : score), 0);
      at.store(row, sigmoid(team, score));
    });
    negate(row, bag, team);
    return team.sum(total);
  }

  template <typename Team>
  static VSM_BODY void negate(float* row, const Bag& bag, const Team& team) {
    team.sync();
    team.each_index(bag.size, [&](int64_t j) {
      if (j == 0 || bag.items[j] != bag.items[j - 1]) row[bag.items[j]] *= -1;
    });
    team.sync();
  }
};

}  // namespace vsm::nn
