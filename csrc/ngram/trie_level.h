// A sorted trie in packed arrays. In place of its last word an n-gram keeps its suffix's rank,
// which is far smaller and sorts the same way (Pibiri and Venturini 2019).
#pragma once

#include "ngram/level.h"
#include "ngram/packed.h"

namespace vsm::ngram {

// Places in a codebook or, without one, the floats' own bits.
struct Quantized {
  Packed codes;
  std::span<const float> codebook;

  float operator[](uint64_t i) const {
    if (codebook.empty()) return std::bit_cast<float>(codes[i]);
    return codebook[std::min<size_t>(codes[i], codebook.size() - 1)];
  }
};

class TrieLevel : public Level {
 public:
  // Context i's children start at starts[i] + i * slope - 2^31. Most contexts of a high order have
  // one child, so a slope of 1 leaves small differences.
  struct Arrays {
    Packed starts, ranks;
    Quantized probabilities, backoffs;
    uint32_t n_contexts, size, slope;
  };

  explicit TrieLevel(const Arrays& arrays) : arrays_(arrays) {}
  void find(const Queries& queries, const Matches& matches) const override;
  bool may_continue(uint64_t context) const override {
    return start_of(context) < start_of(context + 1);
  }

 private:
  uint32_t start_of(uint64_t context) const {
    const uint32_t i = std::min<uint64_t>(context, arrays_.n_contexts);
    return std::min(arrays_.starts[i] + i * arrays_.slope - 0x80000000u, arrays_.size);
  }

  Arrays arrays_;
};

}  // namespace vsm::ngram
