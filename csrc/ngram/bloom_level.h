// A Bloom filter that holds values (Talbot and Brants 2008), and no n-grams at all.
//
// An n-gram's hash picks three cells, whose exclusive or is its codes under a check of zeros. Any
// other n-gram passes a check of c bits once in 2^c times. The cells lie in neighbouring segments,
// which lets an eighth more cells than n-grams suffice (Graf and Lemire 2022).
#pragma once

#include <array>

#include "ngram/level.h"
#include "ngram/packed.h"

namespace vsm::ngram {

// The node of an n-gram, which is never kNoNode.
inline uint64_t extended_hash(uint64_t context, uint32_t word) {
  return mixed(mixed(context + 1) + word) >> 1;
}

struct BloomShape {
  uint64_t seed, segment, n_segments;  // A segment's size is a power of two.
  uint32_t width;

  bool is_valid() const {
    const bool fits = segment <= 1 << 24 && 0 < n_segments && n_segments < uint64_t{1} << 32;
    return fits && std::has_single_bit(segment) && 0 < width && width <= 32;
  }
  uint64_t n_cells() const { return (n_segments + 2) * segment; }
  uint64_t n_bytes() const { return n_cells() * width / 8 + 1 + kSpareBytes; }

  std::array<uint64_t, 3> cells_of(uint64_t node) const {
    const uint64_t hash = mixed(node + seed);
    const uint64_t more = mixed(hash);
    const uint64_t first = scaled(hash, n_segments * segment);
    return {first, (first + segment) ^ (more >> 16 & (segment - 1)),
            (first + 2 * segment) ^ (more >> 40 & (segment - 1))};
  }
  uint32_t mask_of(uint64_t node) const { return mixed(node ^ ~seed) >> (64 - width); }
};

// Fills `bytes`, which start as zeros. Fails for a few seeds, and then leaves them so.
bool build_filter(const BloomShape& shape, std::span<const uint64_t> nodes, const uint32_t* values,
                  uint8_t* bytes);

// A value is the probability's code, then the back-off's. The codebooks' sizes are powers of two.
class BloomLevel : public Level {
 public:
  BloomLevel(BloomShape shape, const uint8_t* bytes, std::span<const float> probabilities,
             std::span<const float> backoffs)
      : shape_(shape), bytes_(bytes), probabilities_(probabilities), backoffs_(backoffs) {}
  void find(const Queries& queries, const Matches& matches) const override;

 private:
  BloomShape shape_;
  const uint8_t* bytes_;
  std::span<const float> probabilities_, backoffs_;
};

}  // namespace vsm::ngram
