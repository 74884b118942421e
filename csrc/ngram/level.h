// What scoring needs of one order of a model, however it is stored.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>

namespace vsm::ngram {

constexpr uint64_t kNoNode = UINT64_MAX;
constexpr uint32_t kNoRank = UINT32_MAX;  // Says that no longer n-gram ends with this one.
constexpr float kLogZero = -99;           // As ARPA has it.

// A unigram's node and rank are its word.
struct Match {
  uint64_t node;
  uint32_t rank;               // Among the n-grams with the same context. Only a trie uses it.
  float probability, backoff;  // In log10.
};

// An n-gram is asked for only if both its context and its suffix were found in the order below.
// It is named by its context's node and its last word or, if the model `is_keyed_by_suffix`, by its
// suffix's node and its first word.
struct Query {
  uint64_t node;
  uint32_t word, suffix_rank;
};

struct DamagedTable : std::runtime_error {
  DamagedTable() : std::runtime_error("the model's file is damaged: a hash table is full") {}
};

// The arrays may come from a damaged file: whatever they hold, `find` stays inside them.
class Level {
 public:
  virtual ~Level() = default;
  virtual void find(std::span<const Query> queries, Match* matches) const = 0;

  // Prefetches what a later `find` of this n-gram will read. Returns its node, if a hash gives it.
  virtual uint64_t expect(uint64_t /*node*/, uint32_t /*word*/) const { return kNoNode; }

  // False only if no n-gram here has this context.
  virtual bool may_continue(uint64_t /*context*/) const { return true; }
};

// From an address that need not be aligned.
template <typename T>
T load(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

inline uint64_t mixed(uint64_t bits) {
  bits *= 0x9E3779B97F4A7C15ull;
  return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93ull;
}

// Spreads a hash evenly over [0, size).
inline uint64_t scaled(uint64_t hash, uint64_t size) {
  return static_cast<unsigned __int128>(hash) * size >> 64;
}

}  // namespace vsm::ngram
