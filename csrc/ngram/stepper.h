// Back-off scoring a word at a time, for decoders.
#pragma once

#include <algorithm>
#include <vector>

#include "ngram/scorer.h"

namespace vsm::ngram {

// An n-gram of the model that ends at the latest word.
struct Suffix {
  uint64_t node;
  uint32_t first_word;
  float backoff;
};

// What a model needs to know of the words so far.
struct History {
  std::vector<Suffix> suffixes;  // The last word, the last two, and so on while they can matter.
  int32_t n_words = 0;           // Up to order - 1. Counted only if the model has a penalty.
};

// A word's log10 probability is score + penalty.
struct Step {
  float score;
  float penalty;   // Stupid back-off's, for the orders that did not match.
  int32_t length;  // Of the n-gram that matched.
};

inline void start_sentence(const Model& model, History& history) {
  history.suffixes.clear();
  history.n_words = 0;
  if (model.order() == 1) return;
  const uint32_t start = model.end;
  history.suffixes.push_back({start, start, model.backoffs[start]});
  if (model.penalty != 0) history.n_words = 1;
}

inline void expect_all(const Model& model, std::span<const Suffix> suffixes, uint32_t word) {
  uint64_t node = word;
  for (size_t i = 0; i < suffixes.size(); ++i) {
    if (!model.is_keyed_by_suffix) {
      model.levels[i]->expect(suffixes[i].node, word);
    } else if (node != kNoNode) {
      node = model.levels[i]->expect(node, suffixes[i].first_word);
    }
  }
}

// Forgets the earliest words while they have no back-off to charge and start no longer n-gram. So
// histories that differ only there become equal, as KenLM's states do.
inline void minimize(const Model& model, std::vector<Suffix>& suffixes) {
  while (!suffixes.empty() && suffixes.back().backoff == 0) {
    const Suffix& longest = suffixes.back();
    const Level& above = *model.levels[suffixes.size() - 1];
    if (!model.is_dead_end(longest.backoff) && above.may_continue(longest.node)) break;
    suffixes.pop_back();
  }
}

// Scores `word` after the history that has `suffixes` and `n_words`, which `after` must not own.
// The end of a sentence leaves an empty history.
inline Step step(const Model& model, std::span<const Suffix> suffixes, int32_t n_words,
                 uint32_t word, History& after) {
  Match match = model.unigram(word);
  expect_all(model, suffixes, match.node);
  const size_t most_kept = word == static_cast<uint32_t>(model.end) ? 0 : model.levels.size();
  after.suffixes.clear();
  if (most_kept > 0) after.suffixes.push_back({word, word, match.backoff});

  size_t n_matched = 0;  // Words of context.
  while (n_matched < suffixes.size() && match.rank != kNoRank) {
    const Suffix& context = suffixes[n_matched];
    const uint32_t place = 0;
    const Queries query = {{&place, 1},
                           model.is_keyed_by_suffix ? &match.node : &context.node,
                           model.is_keyed_by_suffix ? &context.first_word : &word,
                           &match.rank};
    Match longer;
    model.levels[n_matched]->find(
        query, {&longer.node, &longer.rank, &longer.probability, &longer.backoff});
    if (longer.rank == kAbsent) break;
    match = longer;
    ++n_matched;
    if (n_matched < most_kept) {
      after.suffixes.push_back({match.node, context.first_word, match.backoff});
    }
  }

  float score = match.probability;
  for (size_t i = n_matched; i < suffixes.size(); ++i) score += suffixes[i].backoff;
  after.n_words = model.penalty != 0 ? std::min<int32_t>(n_words + 1, most_kept) : 0;
  if (word == model.start()) start_sentence(model, after);
  if (model.penalty == 0) minimize(model, after.suffixes);
  const int32_t context_length = static_cast<int32_t>(n_matched);
  return {score, model.penalty * (n_words - context_length), context_length + 1};
}

}  // namespace vsm::ngram
