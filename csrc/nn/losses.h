// Each loss turns a row of scores into the loss's gradient, in place.
#pragma once

#include "common/random.h"
#include "nn/bags.h"

namespace vsm::nn {

constexpr float kLowestScore = -3e38f;

// Replaces each score, with its bias if there are any, by exp(score - highest). Returns their sum.
template <typename Team>
VSM_BODY float exponentiate(float* row, int64_t size, const float* bias, float& highest,
                            const Team& team) {
  using Value = typename Team::Value;
  const auto score = [&](auto at) {
    return at.inside(bias ? at.load(row) + at.load(bias) : at.load(row), kLowestScore);
  };
  Value most = Value{} + kLowestScore, total = {};
  team.each(size, [&](auto at) {
    const Value value = score(at);
    most = value > most ? value : most;
  });
  const float top = highest = team.max(most);
  team.sync();  // Every member has read what it needs before one overwrites it.
  team.each(size, [&](auto at) {
    const Value power = at.inside(team.exp(score(at) - top), 0);
    at.store(row, power);
    total += power;
  });
  return team.sum(total);
}

// Softmax and cross-entropy in one.
template <typename Team>
VSM_BODY float softmax_loss_of(float* row, int64_t size, const float* bias, int32_t target,
                               const Team& team) {
  const float answer = row[target] + (bias ? bias[target] : 0);
  float highest;
  const float sum = exponentiate(row, size, bias, highest, team), share = 1 / sum;
  team.each(size, [&](auto at) { at.store(row, share * at.load(row)); });
  team.sync();
  team.once([&] { row[target] -= 1; });
  return team.log(sum) + (highest - answer);
}

// A binary decision for each score, whose sign is +1 for yes and -1 for no. Without signs, each
// is no.
template <typename Team>
VSM_BODY float logistic_loss_of(float* row, int64_t size, const float* signs, const Team& team) {
  using Value = typename Team::Value;
  Value total = {};
  team.each(size, [&](auto at) {
    const Value sign = signs ? at.load(signs) : Value{} - 1.0f, margin = sign * at.load(row);
    const Value small = team.exp(-magnitude(margin));
    total += at.inside(team.log1p(small) - (margin < 0.0f ? margin : Value{}), 0);
    at.store(row, -sign * (margin < 0.0f ? Value{} + 1.0f : small) / (1.0f + small));
  });
  return team.sum(total);
}

// `signs` goes with the items of a ragged array, as for a tree, and with the columns of a matrix,
// as for NCE.
VSM_BODY const float* signs_of(const Bag& bag, const Bags& bags, const float* signs) {
  return signs + (bags.offsets ? bag.items - bags.items : 0);
}

// Row i is as long as bag i, and its answer is targets[i].
struct SoftmaxLoss : Job {
  Bags bags;          // Only the sizes are used.
  const float* bias;  // For each column, or missing.
  const int32_t* targets;
  float *scores, *losses;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const int64_t size = bags.offsets ? bags[i].size : bags.width;
    const float loss = softmax_loss_of(scores + i * bags.width, size, bias, targets[i], team);
    team.once([&] { losses[i] = loss; });
  }
};

struct LogisticLoss : Job {
  Bags bags;
  const float* signs;
  float *scores, *losses;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    const Bag bag = bags[i];
    const float loss =
        logistic_loss_of(scores + i * bags.width, bag.size, signs_of(bag, bags, signs), team);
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

// Rows of stratified draws, which vary less than independent ones and have the same mean.
//
// Column j draws from the j-th of `width` equal parts of the alias table. That part is cut again,
// into one for each row, and the rows take those from a random start.
struct DrawStratifiedNoise : Job {
  const AliasSlot* table;
  uint32_t n_words;
  uint64_t key;
  int64_t width;
  int32_t* words;

  template <typename Team>
  VSM_BODY void run(int64_t i, const Team& team) const {
    team.each_index(width, [&](int64_t j) {
      const int64_t turn = i + below(random_bits(~key, j) >> 32, rows);
      const uint64_t stratum = j * rows + (turn < rows ? turn : turn - rows);
      const uint64_t bits = random_bits(key, i * width + j);
      const uint32_t index = (stratum * n_words + alias_index(n_words, bits)) / (rows * width);
      const AliasSlot slot = table[index];
      words[i * width + j] = static_cast<uint32_t>(bits) < slot.threshold ? index : slot.alias;
    });
  }
};

}  // namespace vsm::nn
