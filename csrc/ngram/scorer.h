// Back-off scoring. It goes an order at a time over many tokens, whose look-ups are then
// independent and can all be on their way from memory at once.
#pragma once

#include <bit>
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
  bool marks_dead_ends = false;  // With a back-off of -0.0, on n-grams that are no context.
  bool is_keyed_by_suffix = false;
  float start_probability = kLogZero;

  int order() const { return 1 + levels.size(); }

  // The id of an <s> that is itself to be scored. It comes after the last unigram's.
  uint32_t start() const { return probabilities.size(); }

  Match unigram(uint32_t word) const {
    if (word < start()) return {word, word, probabilities[word], backoffs[word]};
    if (word > start()) throw std::invalid_argument("a word is out of range");
    return {static_cast<uint32_t>(end), kNoRank, start_probability, backoffs[end]};
  }

  bool is_dead_end(float backoff) const {
    return marks_dead_ends & (std::bit_cast<uint32_t>(backoff) == std::bit_cast<uint32_t>(-0.0f));
  }
};

// Token i may look back positions[i] + 1 tokens, and `end` stands before the first.
struct TokenStream {
  std::span<const int32_t> tokens;
  const int32_t* positions;
};

// For tokens in which <s> and </s> may stand anywhere. Nothing is known of what came before either.
void find_positions(const Model& model, std::span<const int32_t> tokens, bool follows_start,
                    int32_t* positions);

// One thread's working memory. Results are natural logarithms.
class Scorer {
 public:
  explicit Scorer(const Model& model) : model_(model) {}

  // Of the tokens from `first` to `end`, with the length of the n-gram that each matched.
  void score(const TokenStream& text, int64_t first, int64_t end, double* scores, int32_t* lengths);

  // Of each sentence, with its end. Sentence i is words[offsets[i]] ... words[offsets[i + 1] - 1].
  void score_sentences(const int32_t* words, std::span<const int64_t> offsets, double* totals);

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
  void ask(const Match& context, int32_t first_word, uint32_t place, bool is_wanted);
  void answer(int length);
  double score_of(const Token& token) const;

  const Model& model_;
  std::vector<Token> tokens_;
  std::vector<uint32_t> matched_, asking_;  // Places among `tokens_`.
  std::vector<Query> queries_;
  std::vector<Match> matches_;
  std::vector<Match> suffixes_;  // The n-grams that end at the last token, by length.
  std::vector<int32_t> stream_tokens_, stream_positions_;
  std::vector<double> stream_scores_;
  size_t n_matched_ = 0;
  size_t n_asking_ = 0;
};

}  // namespace vsm::ngram
