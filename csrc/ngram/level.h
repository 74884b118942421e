// What scoring needs of one order of a model, however it is stored.
#pragma once

#include <cstdint>
#include <span>

namespace vsm::ngram {

constexpr uint64_t kNoNode = UINT64_MAX;

// A unigram's node and rank are its word.
struct Match {
  uint64_t node;
  uint32_t rank;               // Among the n-grams with the same context. Only a trie uses it.
  float probability, backoff;  // In log10.
};

// An n-gram is asked for only if both its context and its suffix were found in the order below.
struct Query {
  uint64_t context;
  uint32_t word, suffix_rank;
};

// The arrays may come from a damaged file: whatever they hold, `find` stays inside them.
class Level {
 public:
  virtual ~Level() = default;
  virtual void find(std::span<const Query> queries, Match* matches) const = 0;

  // Prefetches what a later `find` of this n-gram will read.
  virtual void expect(uint64_t /*context*/, uint32_t /*word*/) const {}
};

inline uint64_t mixed(uint64_t bits) {
  bits *= 0x9E3779B97F4A7C15ull;
  return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93ull;
}

// Spreads a hash evenly over [0, size).
inline uint64_t scaled(uint64_t hash, uint64_t size) {
  return static_cast<unsigned __int128>(hash) * size >> 64;
}

}  // namespace vsm::ngram
