// A hash table with linear probing. The key is the context's slot and the word, so it is exact.
#pragma once

#include "ngram/level.h"

namespace vsm::ngram {

// A slot is the context, the word plus 1 or else 0 for none, the probability and, below the top
// order, the back-off.
template <typename Cell>
struct Slots {
  Cell* cells;
  uint64_t size, width;

  Cell* operator[](uint64_t slot) const { return cells + slot * width; }
  uint64_t home(uint64_t context, uint32_t word) const {
    return scaled(mixed(context << 32 | word), size);
  }
  uint64_t after(uint64_t slot) const { return slot + 1 == size ? 0 : slot + 1; }
};

// Also writes each n-gram's slot. The table must have room.
void insert(const Slots<uint32_t>& slots, std::span<const uint32_t> contexts, const uint32_t* words,
            const float* probabilities, const float* backoffs, uint32_t* places);

class HashLevel : public Level {
 public:
  explicit HashLevel(Slots<const uint32_t> slots) : slots_(slots) {}
  void find(std::span<const Query> queries, Match* matches) const override;
  uint64_t expect(uint64_t context, uint32_t word) const override;

 private:
  Slots<const uint32_t> slots_;
};

}  // namespace vsm::ngram
