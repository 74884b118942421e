// Counting pairs of neighbouring words, and joining chosen ones into single tokens.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "text/encoder.h"

namespace vsm {

// Sentence i is ids[offsets[i]] up to ids[offsets[i + 1]].
struct Sentences {
  std::span<const int32_t> ids;
  std::span<const int64_t> offsets;
};

struct CountedPair {
  int64_t left, right, count;
};

// The pairs that occur `min_count` times, of a word from `first` on and one below `n_words`.
// counts[i] is how often word first + i occurs. It needs four bytes for each of those tokens.
std::vector<CountedPair> frequent_pairs(const Sentences& text, int32_t first,
                                        std::span<const int64_t> counts, int32_t n_words,
                                        int64_t min_count);

class PairJoiner {
 public:
  PairJoiner(std::span<const int32_t> left, std::span<const int32_t> right,
             std::span<const int32_t> joined);

  // From the left, so the second word of a pair starts no other. Ends count from the first token.
  EncodedText join(const Sentences& text) const;

 private:
  struct Slot {
    int32_t left = -1, right = -1, joined = -1;
  };

  size_t place_of(int32_t left, int32_t right) const;

  std::vector<Slot> slots_;
};

}  // namespace vsm
