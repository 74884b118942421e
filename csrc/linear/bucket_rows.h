// Which row of the input table a bucket has, in a model that keeps only some of them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vsm::linear {

class BucketRows {
 public:
  // Every bucket has a row. They follow the rows of the words.
  explicit BucketRows(uint32_t n_words) : n_words_(n_words) {}

  // Bucket buckets[i] has the row n_words + positions[i]. The buckets must increase. Any other has
  // a row of zeros or, if `is_pruned`, is no part of the text.
  BucketRows(uint32_t n_words, std::span<const int32_t> buckets, std::span<const int32_t> positions,
             bool is_pruned)
      : n_words_(n_words),
        has_all_(false),
        is_pruned_(is_pruned),
        blocks_(buckets.empty() ? 0 : buckets.back() / kBlock + 1),
        positions_(positions.begin(), positions.end()) {
    for (size_t i = 0; i < buckets.size(); ++i) {
      Block& block = blocks_[buckets[i] / kBlock];
      if (block.bits == 0) block.rank = i;
      block.bits |= 1u << buckets[i] % kBlock;
    }
  }

  // Replaces the buckets of `ids`, from `first` on, by those rows that they have. Returns how many
  // rows they count as in a mean.
  size_t replace(std::vector<uint32_t>& ids, size_t first) const {
    const size_t n_buckets = ids.size() - first;
    if (has_all_) {
      for (size_t i = first; i < ids.size(); ++i) ids[i] += n_words_;
      return n_buckets;
    }
    size_t end = first;
    for (size_t i = first; i < ids.size(); ++i) {  // No branch on a bit, which is a coin toss.
      const uint32_t bucket = ids[i];
      const Block block = bucket / kBlock < blocks_.size() ? blocks_[bucket / kBlock] : Block{};
      const uint32_t bit = 1u << bucket % kBlock;
      ids[end] = block.rank + count_bits(block.bits & (bit - 1));
      end += (block.bits & bit) != 0;
    }
    ids.resize(end);
    for (size_t i = first; i < end; ++i) ids[i] = n_words_ + positions_[ids[i]];
    return is_pruned_ ? end - first : n_buckets;
  }

 private:
  static constexpr uint32_t kBlock = 32;

  // A bit for each bucket, so that two million of them stay in the processor's cache.
  struct Block {
    uint32_t bits = 0;
    uint32_t rank = 0;  // How many buckets before this block have rows.
  };

  // std::popcount is a call to a library on x86-64's baseline.
  static uint32_t count_bits(uint32_t bits) {
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
  }

  uint32_t n_words_;
  bool has_all_ = true;
  bool is_pruned_ = false;
  std::vector<Block> blocks_;
  std::vector<uint32_t> positions_;
};

}  // namespace vsm::linear
