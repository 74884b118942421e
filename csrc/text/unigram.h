// The Viterbi search of a SentencePiece unigram model, over one word of a line.
//
// SentencePiece adds up a line's scores in single precision. Where two ways to split a word score
// nearly alike, as "00 0" and "0 00" do, the winner depends on how the sum so far rounds. So the
// search takes that sum, and rounds as the library does.
#pragma once

#include <span>
#include <string>

#include "text/word_table.h"

namespace vsm {

class Unigram {
 public:
  static constexpr int32_t kUnknown = -1;

  // The bytes [start, end) of a word, as a piece or as one unknown character.
  struct Edge {
    uint32_t start;
    uint32_t end;
    int32_t piece;
    float score;
  };
  using Lattice = std::vector<Edge>;  // In order of start.

  // A piece whose score is NaN is never chosen.
  Unigram(std::span<const std::string> pieces, std::span<const float> scores, float unknown_score);

  // `word` is normalised, and is followed by kWordPadding readable bytes.
  Lattice lattice_of(std::string_view word) const;

  // `sum` is the line's score before the word, and becomes that after it.
  static std::vector<Edge> best_path(const Lattice& lattice, float& sum);

  // While the sum is smaller than this in magnitude, it has no effect on the best path.
  static float largest_safe_sum(const Lattice& lattice);

 private:
  struct Prefix {
    int32_t piece = kUnknown;  // If it is a whole one.
    float score = 0;
  };

  WordTable prefix_ids_;  // Every piece, up to the end of each of its characters.
  std::vector<Prefix> prefixes_;
  float unknown_score_;
};

}  // namespace vsm
