// Back-off scoring a word at a time, for decoders.
#pragma once

#include <algorithm>
#include <vector>

#include "ngram/scorer.h"

namespace vsm::ngram {

// What a model needs to know of the words so far.
struct History {
  struct Ending {
    uint64_t node;
    uint32_t word;  // Its first.
    float backoff;
  };

  std::vector<Ending> endings;  // The last word, the last two, and on while the model has them.
  int32_t depth = 0;            // The words that a penalty is charged for, if the model has one.
};

struct Step {
  float score;     // In log10.
  int32_t length;  // Of the n-gram that matched.
};

inline void start_sentence(const Model& model, History& history) {
  const uint32_t start = model.end;
  history.endings.assign(model.order() > 1, {start, start, model.backoffs[start]});
  history.depth = model.penalty != 0 && model.order() > 1;
}

// `before` and `after` must differ. Nothing follows from the end of a sentence.
inline Step step(const Model& model, const History& before, uint32_t word, History& after) {
  for (size_t i = 0; i < before.endings.size(); ++i) {
    model.levels[i]->expect(before.endings[i].node, word);
  }
  Match match = {word, word, model.probabilities[word], model.backoffs[word]};
  const size_t most = word == static_cast<uint32_t>(model.end) ? 0 : model.levels.size();
  after.endings.assign(most > 0, {word, word, match.backoff});
  size_t used = 0;
  for (Match longer; used < before.endings.size(); match = longer) {
    const History::Ending& context = before.endings[used];
    const Query query = {context.node, word, match.rank};
    model.levels[used]->find({&query, 1}, &longer);
    if (longer.node == kNoNode) break;
    if (++used < most) after.endings.push_back({longer.node, context.word, longer.backoff});
  }
  float score = match.probability;
  for (size_t i = used; i < before.endings.size(); ++i) score += before.endings[i].backoff;
  after.depth = model.penalty != 0 ? std::min<int32_t>(before.depth + 1, most) : 0;
  const int32_t n_used = static_cast<int32_t>(used);
  return {score + model.penalty * (before.depth - n_used), n_used + 1};
}

}  // namespace vsm::ngram
