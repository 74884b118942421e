// Back-off scoring. It goes an order at a time over many tokens, whose look-ups are then
// independent and can all be on their way from memory at once.
#pragma once

#include <bit>
#include <memory>
#include <vector>

#include "ngram/level.h"

namespace vsm::ngram {

inline bool is_negative_zero(float value) { return std::bit_cast<uint32_t>(value) == 1u << 31; }

// Every n-gram's context and suffix must be in the model too.
struct Model {
  std::span<const float> probabilities, backoffs;    // Of the unigrams.
  std::vector<std::shared_ptr<const Level>> levels;  // From bigrams up.
  int32_t end;                                       // Both </s> and, as a context, <s>.
  float penalty;  // For each order that a token backs off, whether or not its context is known.
  bool marks_dead_ends = false;  // With a back-off of -0.0, on n-grams that are no context.
  bool is_keyed_by_suffix = false;
  bool nodes_are_hashes = false;  // Then an n-gram can be found without its shorter ones.
  float start_probability = kLogZero;

  int order() const { return 1 + levels.size(); }

  // The id of an <s> that is itself to be scored. It comes after the last unigram's.
  uint32_t start() const { return probabilities.size(); }

  Match unigram(uint32_t word) const {
    if (word < start()) return {word, word, probabilities[word], backoffs[word]};
    if (word > start()) throw std::invalid_argument("a word is out of range");
    return {static_cast<uint32_t>(end), kNoRank, start_probability, backoffs[end]};
  }

  bool is_dead_end(float backoff) const { return marks_dead_ends && is_negative_zero(backoff); }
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
  static constexpr int64_t kLongSentence = 1 << 16;

  // The n-grams of one length. One that is absent has a back-off of 0.
  struct Ngrams {
    std::vector<uint64_t> nodes;
    std::vector<uint32_t> ranks;
    std::vector<float> backoffs;

    void resize(size_t count);
  };

  // An n-gram's context is at its own place in `contexts`, and its suffix at `suffix_shift` after
  // that in `shorter_`. Its last token is at `token_shift` after it.
  struct Alignment {
    const Ngrams& contexts;
    const uint32_t* first_words;
    size_t suffix_shift, token_shift;
  };

  // Both leave the results in `scores` and `lengths`, from their starts.
  void score_bottom_up(const TokenStream& text, int64_t first, int64_t end, double* scores,
                       int32_t* lengths);
  void score_top_down(const TokenStream& text, int64_t first, int64_t end, double* scores,
                      int32_t* lengths);
  void match_top_order(const TokenStream& text, int64_t first, int64_t end);
  double score_in_parts(std::span<const int32_t> sentence);
  void make_room(size_t count);
  void start_token(size_t place, int32_t word, int32_t position);
  void match_all_orders(const TokenStream& text, int64_t first, int64_t end);
  bool match_order(int length, size_t count, const Alignment& alignment);
  int32_t longest_at(int32_t position) const;
  double score_of(size_t place) const;

  const Model& model_;

  bool top_order_is_common_ = false;  // In the last block.

  // By token.
  std::vector<uint32_t> words_;
  std::vector<float> scores_;
  std::vector<int32_t> lengths_;  // Of the longest match so far.
  std::vector<int32_t> longest_;  // The longest that its position allows.

  // By n-gram.
  Ngrams shorter_, longer_;
  std::vector<uint32_t> places_;
  std::vector<float> probabilities_;

  std::vector<Match> last_matches_;  // The n-grams that end at the last token, by length.
  Ngrams repeated_context_;
  std::vector<uint32_t> repeated_word_;

  // The tokens that missed at the top order, each after its context.
  std::vector<int32_t> missed_tokens_, missed_positions_;
  std::vector<std::pair<size_t, size_t>> missed_places_;  // There, and in the block.

  std::vector<int32_t> block_lengths_;
  std::vector<int32_t> stream_tokens_, stream_positions_;
  std::vector<double> stream_scores_;
};

}  // namespace vsm::ngram
