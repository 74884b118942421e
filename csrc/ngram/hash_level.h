// Hash tables whose key is the context's slot and the word, so that they are exact.
#pragma once

#include "ngram/probing.h"

namespace vsm::ngram {

// A bucket is a cache line. It has the contexts of its slots, then their words plus 1 or else 0 for
// none, their probabilities and their back-offs. The top order has no back-offs, and a fifth slot.
//
// An n-gram whose bucket is full goes on to the next, and sets the top bit of one of the first four
// words, which its key picks. Most searches that fail thus end at their first bucket too.
constexpr uint64_t kBucketCells = 16;

constexpr uint64_t slots_per_bucket(bool is_top) { return is_top ? 5 : 4; }

// Also writes each n-gram's slot. The table must have room. Only the top order has no `backoffs`.
void insert(std::span<uint32_t> table, std::span<const uint32_t> contexts, const uint32_t* words,
            const float* probabilities, const float* backoffs, uint32_t* slots);

class HashLevel : public Level {
 public:
  HashLevel(std::span<const uint32_t> table, bool is_top) : table_(table), is_top_(is_top) {}
  void find(const Queries& queries, const Matches& matches) const override;
  uint64_t expect(uint64_t context, uint32_t word) const override;

 private:
  std::span<const uint32_t> table_;
  bool is_top_;
};

// The table of older files, which has one slot a bucket and no marks.
class LinearHashLevel : public Level {
 public:
  explicit LinearHashLevel(LinearTable table) : table_(table) {}
  void find(const Queries& queries, const Matches& matches) const override;
  uint64_t expect(uint64_t context, uint32_t word) const override;

 private:
  LinearTable table_;
};

}  // namespace vsm::ngram
