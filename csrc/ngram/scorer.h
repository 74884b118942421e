// Back-off scoring. It goes an order at a time over many tokens, whose look-ups are then
// independent and can all be on their way from memory at once.
#pragma once

#include <memory>
#include <vector>

#include "ngram/level.h"

namespace vsm::ngram {

// Every n-gram's context and suffix must be in the model too.
struct Model {
  std::span<const float> probabilities, backoffs;    // Of the unigrams.
  std::vector<std::shared_ptr<const Level>> levels;  // From bigrams up.
  int32_t end;                                       // Both </s> and, as a context, <s>.
  float penalty;  // For each order that a token backs off, whether or not its context is known.

  int order() const { return 1 + levels.size(); }
};

// Token i may look back positions[i] + 1 tokens, and `end` stands before the first.
struct TokenStream {
  std::span<const int32_t> tokens;
  const int32_t* positions;
};

// One thread's working memory. Results are natural logarithms.
class Scorer {
 public:
  explicit Scorer(const Model& model) : model_(model) {}

  // Of the tokens from `first` to `end`, with the length of the n-gram that each matched.
  void score(const TokenStream& text, int64_t first, int64_t end, double* scores, int32_t* lengths);

  // Of each of `words` in the place of token `place`.
  void score_words(const TokenStream& text, int64_t place, std::span<const int32_t> words,
                   double* scores);

 private:
  struct Token {
    Match match;  // The longest so far.
    float score;
    int32_t word, length, longest;
  };

  Token token_for(int32_t word, int32_t position) const;
  void match_all_orders(const TokenStream& text, int64_t first, int64_t end);
  void make_room(size_t count);
  // `ask` queues a look-up, and `answer` does all that are queued for n-grams of one length.
  void ask(uint64_t context, uint32_t place, bool is_wanted);
  void answer(int length);
  double score_of(const Token& token) const;

  const Model& model_;
  std::vector<Token> tokens_;
  std::vector<uint32_t> matched_, asking_;  // Places among `tokens_`.
  std::vector<Query> queries_;
  std::vector<Match> matches_;
  std::vector<Match> suffixes_;  // The n-grams that end at the last token, by length.
  size_t n_matched_ = 0;
  size_t n_asking_ = 0;
};

}  // namespace vsm::ngram
